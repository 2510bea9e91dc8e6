import type { MessagePort, Worker } from 'node:worker_threads';
import { reasonOf } from '../reason';

type Message =
  | { id: number; method: string; args: unknown[] }
  | { id: number; result?: unknown; failure?: { message: string; code: unknown } };
type Methods = Record<string, (...args: unknown[]) => unknown>;

const transfers = new WeakMap<object, ArrayBuffer[]>();
const transfersOf = (value: unknown): ArrayBuffer[] => transfers.get(value as object) ?? [];

/** Marks an argument or a result whose bytes move to the other thread, as copying them would hold this one. */
export function transferring<Value extends object>(value: Value, bytes: Uint8Array[]): Value {
  transfers.set(
    value,
    bytes.map(({ buffer }) => buffer as ArrayBuffer),
  );
  return value;
}

/**
 * Lets another thread call `local`'s methods, and answers an object with the methods that it offers
 * in turn. Arguments and results are cloned; a failure keeps its message and code.
 */
export function linkThreads<Remote>(port: MessagePort | Worker, local: object): Remote {
  const waiting = new Map<number, (reply: Message) => void>();
  let lastId = 0;

  async function serve(id: number, method: string, args: unknown[]): Promise<void> {
    try {
      const result = await (local as Methods)[method]!(...args);
      port.postMessage({ id, result }, transfersOf(result));
    } catch (error) {
      const { code } = Object(error) as { code?: unknown };
      port.postMessage({ id, failure: { message: reasonOf(error), code } });
    }
  }

  port.on('message', (message: Message) => {
    if ('method' in message) return void serve(message.id, message.method, message.args);
    waiting.get(message.id)!(message);
    waiting.delete(message.id);
  });

  const call = (method: string, args: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, (reply) => {
        if ('method' in reply) return;
        if (reply.failure) reject(Object.assign(new Error(), reply.failure));
        else resolve(reply.result);
      });
      port.postMessage({ id: lastId, method, args }, args.flatMap(transfersOf));
    });
  // With a `then`, it would be taken for a promise.
  const get = (_target: object, method: string): unknown =>
    method === 'then' ? undefined : (...args: unknown[]) => call(method, args);
  return new Proxy({}, { get }) as Remote;
}
