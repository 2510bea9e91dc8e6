import type { Exchange } from './exchange';

/** Ends a request's hold. Without a status its client has hung up, and pays. */
export type Finish = (status: number | undefined) => Promise<void>;

/** Next.js throws its redirects and 404s, and other frameworks throw whole responses. */
function statusOfThrown(thrown: unknown): number {
  if (thrown instanceof Response) return thrown.status;
  const { digest } = Object(thrown) as { digest?: unknown };
  return Number(/^NEXT_.*;(\d{3});?$/.exec(String(digest))?.[1] ?? 500);
}

/** The hold is ended before the response is returned, as a serverless host may freeze then. */
export async function chargedByStatus(
  finish: Finish | undefined,
  exchange: Exchange,
  handle: () => Response | Promise<Response>,
): Promise<Response> {
  if (!finish) return handle();
  let status: number | undefined;
  try {
    const response = await handle();
    status = response.status;
    return response;
  } catch (thrown) {
    status = statusOfThrown(thrown);
    throw thrown;
  } finally {
    await finish(exchange.isAbandoned() ? undefined : status);
  }
}
