import { createHmac } from 'node:crypto';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { reasonOf } from '../../platform/reason';
import { publicLookup, refusePrivateLiteral } from './address-guard';
import { type Secrets, secretsAt } from './signing-secrets';

const TIMEOUT_MS = 15_000;
const MAX_ERROR_LENGTH = 300;

export interface Message extends Secrets {
  id: string;
  payload: string;
  url: string;
}

export interface AttemptResult {
  responseStatus: number | null;
  /** Null if it was delivered. */
  error: string | null;
  /** The Retry-After header of a failure. */
  retryAfter?: string;
}

interface PostOptions {
  now: Date;
  allowPrivate: boolean;
  signal: AbortSignal;
}

/** The standard's own library hashes in JavaScript, which holds the thread for a large payload. */
function signatureOf({ id, payload, secret }: Message, timestamp: number): string {
  const key = Buffer.from(secret.replace(/^whsec_/, ''), 'base64');
  return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${payload}`).digest('base64')}`;
}

/** The answer's body is never read, so an endpoint cannot be used to look at other servers. */
async function post(
  message: Message,
  { now, allowPrivate, signal }: PostOptions,
): Promise<IncomingMessage> {
  const url = new URL(message.url);
  if (!allowPrivate) refusePrivateLiteral(url);
  const timestamp = Math.floor(now.getTime() / 1000);
  const request = (url.protocol === 'https:' ? https : http).request(url, {
    method: 'POST',
    agent: false,
    lookup: allowPrivate ? undefined : publicLookup,
    signal,
    headers: {
      'content-type': 'application/json',
      'user-agent': 'Weir',
      'webhook-id': message.id,
      'webhook-timestamp': timestamp,
      'webhook-signature': secretsAt(message, now)
        .map((secret) => signatureOf({ ...message, secret }, timestamp))
        .join(' '),
    },
  });
  const timer = setTimeout(
    () => request.destroy(new Error(`No answer within ${TIMEOUT_MS / 1000} s`)),
    TIMEOUT_MS,
  );
  try {
    return await new Promise<IncomingMessage>((resolve, reject) => {
      request.on('error', reject);
      request.on('close', () => reject(new Error('The connection closed without an answer')));
      request.on('response', resolve);
      request.end(message.payload);
    });
  } finally {
    clearTimeout(timer);
    request.destroy();
  }
}

/** One attempt, by the Standard Webhooks rules: only 2xx succeeds, and no redirect is followed. */
export async function signedPost(message: Message, options: PostOptions): Promise<AttemptResult> {
  try {
    const { statusCode, headers } = await post(message, options);
    const responseStatus = statusCode!;
    if (responseStatus >= 200 && responseStatus < 300) return { responseStatus, error: null };
    const error = `The endpoint answered ${responseStatus}`;
    return { responseStatus, error, retryAfter: headers['retry-after'] };
  } catch (error) {
    return { responseStatus: null, error: reasonOf(error).slice(0, MAX_ERROR_LENGTH) };
  }
}
