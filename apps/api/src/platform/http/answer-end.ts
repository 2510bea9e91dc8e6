import type { FastifyReply } from 'fastify';

/** A reader that takes nothing for this long is cut off, as its answer holds a turn. */
const STALLED_MS = 30_000;

export function hasLeft({ raw, request }: FastifyReply): boolean {
  return raw.closed || !request.socket.writable || request.socket.readableEnded;
}

/** Calls `release` once, when the answer has been sent or never will be. */
export function afterAnswer(reply: FastifyReply, release: () => void): void {
  if (hasLeft(reply)) return release();
  const { raw, request } = reply;
  const { socket } = request;
  const end = (): void => {
    raw.off('close', end);
    socket.off('close', end);
    release();
  };
  raw.once('close', end);
  // A pipelined request's answer has no socket yet, and is not closed with it.
  if (!raw.socket) socket.setMaxListeners(0).once('close', end);
  raw.setTimeout(STALLED_MS, () => socket.writableLength > 0 && socket.destroy());
}
