import Fastify, { type FastifyInstance } from 'fastify';
import { Readable } from 'node:stream';
import type { ChatRequest } from './gateway';
import { event } from './events';

const ANSWER = 'A weir does not stop a river. It holds the level steady, and measures the flow.';

/**
 * A stand-in for a model server. A token is a word, and every chunk carries the usage so far.
 * `pace` is awaited before each token.
 */
export function createModel(pace: (tokensSoFar: number) => Promise<unknown>): FastifyInstance {
  async function* complete({ messages, max_tokens }: ChatRequest): AsyncGenerator<string> {
    const prompt_tokens = messages.flatMap(({ content }) => content.split(' ')).length;
    for (const [index, word] of ANSWER.split(' ').slice(0, max_tokens).entries()) {
      await pace(index);
      const usage = { prompt_tokens, completion_tokens: index + 1 };
      yield event({ choices: [{ delta: { content: `${word} ` } }], usage });
    }
    yield event('[DONE]');
  }

  const model = Fastify({ forceCloseConnections: true });
  model.post<{ Body: ChatRequest }>('/v1/chat/completions', (request, reply) =>
    reply.type('text/event-stream').send(Readable.from(complete(request.body))),
  );
  return model;
}
