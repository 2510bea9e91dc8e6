import {
  type Cost,
  type Decision,
  httpRefusal,
  keyFromHeaders,
  rateLimitFields,
  RefusedError,
  type Reservation,
  type Weir,
} from '@weir/sdk';
import Fastify, { type FastifyInstance, type FastifyReply } from 'fastify';
import { z } from 'zod';
import { type Usage, UsageMeter } from './events';

const nameSchema = z.string().regex(/^[\w.@+-]{1,128}$/);
const chatSchema = z.object({
  model: nameSchema.default('small-1'),
  user: nameSchema.optional(),
  messages: z.array(z.object({ role: z.string(), content: z.string() })).min(1),
  max_tokens: z.int().min(1).max(4096).default(256),
});
export type ChatRequest = z.infer<typeof chatSchema>;

/** Weir prices the first two by the label `model`. Limits on tokens count the third. */
function costOf({ prompt_tokens, completion_tokens }: Usage): Cost {
  return {
    inputTokens: prompt_tokens,
    outputTokens: completion_tokens,
    tokens: prompt_tokens + completion_tokens,
  };
}

function refuse(reply: FastifyReply, decision?: Decision): FastifyReply {
  const { status, headers, problem } = httpRefusal(decision);
  return reply.status(status).headers(headers).send(problem);
}

/** A streaming proxy that reserves the most a completion can cost, and settles what it did cost. */
export function createGateway(weir: Weir, modelUrl: string): FastifyInstance {
  async function relay(
    chat: ChatRequest,
    reply: FastifyReply,
    { decision, setCost }: Reservation,
    signal: AbortSignal,
  ): Promise<void> {
    const meter = new UsageMeter(
      chat.messages.map(({ content }) => content).join(''),
      chat.max_tokens,
    );
    const chargeSoFar = (): void => setCost(costOf(meter.usage));
    // A client that leaves before the first token has still had its prompt read.
    signal.addEventListener('abort', chargeSoFar);

    // With usage in every chunk, even a stream that breaks off is charged exactly.
    const stream_options = { include_usage: true, continuous_usage_stats: true };
    const answer = await fetch(`${modelUrl}/v1/chat/completions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ ...chat, stream: true, stream_options }),
      signal,
    });
    if (!answer.ok || !answer.body) throw new Error(`The model answered ${answer.status}`);

    reply.hijack();
    reply.raw.writeHead(200, { 'content-type': 'text/event-stream', ...rateLimitFields(decision) });
    // A slow client is not waited for: max_tokens bounds what can pile up.
    for await (const bytes of answer.body) {
      meter.feed(bytes);
      chargeSoFar();
      reply.raw.write(bytes);
    }
  }

  const gateway = Fastify({ forceCloseConnections: true });
  gateway.post('/v1/chat/completions', async (request, reply) => {
    const key = keyFromHeaders(request.headers);
    if (!key) return refuse(reply);
    const { data: chat, error } = chatSchema.safeParse(request.body);
    if (error) return reply.status(400).send({ detail: z.prettifyError(error) });

    const clientGone = new AbortController();
    reply.raw.once('close', () => clientGone.abort());
    const { signal } = clientGone;
    // A token is at least a byte, so this is never less than the true cost.
    const prompt_tokens = Buffer.byteLength(JSON.stringify(chat.messages));
    const cost = costOf({ prompt_tokens, completion_tokens: chat.max_tokens });
    const labels = { user: chat.user, model: chat.model };
    try {
      await weir.withReservation(
        { key, cost, labels, onExpiry: 'charge' },
        (held) => relay(chat, reply, held, signal),
        {
          signal,
        },
      );
      reply.raw.end();
    } catch (failure) {
      if (failure instanceof RefusedError) return refuse(reply, failure.decision);
      if (!signal.aborted) console.error('A completion failed:', String(failure));
      if (reply.sent) reply.raw.destroy();
      else return reply.status(502).send({ detail: 'The completion failed. Nothing was charged.' });
    }
    return reply;
  });
  return gateway;
}
