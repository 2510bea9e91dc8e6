import type { HttpRefusal } from '@weir/http';

/** What may become of a request while it waits. */
export interface Exchange {
  /** Something else has answered it, such as a timeout. */
  isAnswered(): boolean;
  /** Its client has gone. */
  isAbandoned(): boolean;
  /** That of its answer, once one has begun. */
  status(): number | undefined;
  /** Where the middleware does not see the handler return: when the answer or its client is gone. */
  whenOver?(): Promise<void>;
}

/** The customary status for logs. No client gets it. */
export const CLIENT_CLOSED_REQUEST = 499;

interface NodeResponse {
  headersSent: boolean;
  destroyed: boolean;
  statusCode: number;
  writableFinished?: boolean;
  once(event: 'finish' | 'close', listener: () => void): unknown;
  /** Over HTTP/2. */
  stream?: { destroyed: boolean };
}

export function nodeExchange(response: NodeResponse): Exchange {
  // Headers sent before the middleware are a mistake, which Node should be left to report.
  const sentBefore = response.headersSent;
  const isAbandoned = (): boolean => (response.stream ?? response).destroyed;
  return {
    isAnswered: () => response.headersSent && !sentBefore,
    isAbandoned,
    status: () => (response.headersSent ? response.statusCode : undefined),
    whenOver: () =>
      new Promise((resolve) => {
        if (isAbandoned() || response.writableFinished) resolve();
        response.once('finish', resolve);
        response.once('close', resolve);
      }),
  };
}

export function fetchExchange(request: Request): Exchange {
  return {
    isAnswered: () => false,
    isAbandoned: () => request.signal.aborted,
    status: () => undefined,
  };
}

/** The response in place of the handler's: the refusal, or with none that of an ended request. */
export function unadmitted(refusal: HttpRefusal | undefined): Response {
  if (!refusal) return new Response(null, { status: CLIENT_CLOSED_REQUEST });
  const { problem, status, headers } = refusal;
  return new Response(JSON.stringify(problem), { status, headers });
}
