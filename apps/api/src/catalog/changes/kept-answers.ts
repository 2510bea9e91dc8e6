import { DAY_MS } from '@weir/contracts';
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';
import { ProblemError } from '../../platform/http/problem';
import { sha256 } from '../../platform/ids';
import type { Actor, ChangeDraft, KeyedRequest } from './change-draft';

const KEPT_MS = DAY_MS;
const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

const idOf = (actorId: string, { key }: KeyedRequest): string => sha256(`${actorId} ${key}`);

/** Only the same request with the same credential can open an answer. Postgres has neither. */
function cipherKeyOf({ key, credential, content }: KeyedRequest): Buffer {
  return createHmac('sha256', credential).update(`weir answer\n${key}\n${content}`).digest();
}

function seal(value: unknown, request: KeyedRequest): Uint8Array<ArrayBuffer> {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(CIPHER, cipherKeyOf(request), iv);
  return Buffer.concat([iv, cipher.update(serialize(value)), cipher.final(), cipher.getAuthTag()]);
}

function unseal(sealed: Uint8Array, request: KeyedRequest): unknown {
  const decipher = createDecipheriv(CIPHER, cipherKeyOf(request), sealed.subarray(0, IV_BYTES));
  decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
  const bytes = decipher.update(sealed.subarray(IV_BYTES, -TAG_BYTES));
  try {
    decipher.final();
  } catch {
    throw new ProblemError(
      'idempotency_conflict',
      'This Idempotency-Key has made a change with another request, or in another session.',
    );
  }
  return deserialize(bytes);
}

/** The first answer, if the actor's request repeats one that made a change. */
export async function findAnswer<Value>(
  { tx, now }: ChangeDraft,
  { id, keyedRequest }: Actor,
): Promise<{ value: Value } | undefined> {
  if (!keyedRequest) return undefined;
  const row = await tx.keptAnswer.findUnique({
    where: { id: idOf(id, keyedRequest), expiresAt: { gt: now } },
  });
  return row ? { value: unseal(row.sealed, keyedRequest) as Value } : undefined;
}

/** A request that changed nothing is not kept, and so is tried afresh. */
export async function keepAnswer(
  { tx, now, audits }: ChangeDraft,
  actor: Actor,
  value: unknown,
): Promise<void> {
  const { keyedRequest } = actor;
  if (!keyedRequest || audits.length === 0) return;
  const id = idOf(actor.id, keyedRequest);
  const answer = {
    sealed: seal(value, keyedRequest),
    expiresAt: new Date(now.getTime() + KEPT_MS),
  };
  await tx.keptAnswer.upsert({ where: { id }, create: { id, ...answer }, update: answer });
}
