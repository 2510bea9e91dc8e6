import { MAX_EARLIER_SECRETS } from '@weir/contracts';
import { invalidField } from '../../platform/http/problem';

/** A secret that a rotation has replaced, and that signs beside the new one until `untilMs`. */
type EarlierSecret = { secret: string; untilMs: number };

export interface Secrets {
  secret: string;
  /** As stored: a list of EarlierSecret, newest first. */
  earlierSecrets: unknown;
}

const earlierOf = ({ earlierSecrets }: Secrets): EarlierSecret[] =>
  earlierSecrets as EarlierSecret[];

/** Those that sign a message at `now`, newest first. */
export function secretsAt(webhook: Secrets, now: Date): string[] {
  const lasting = earlierOf(webhook).filter(({ untilMs }) => untilMs > now.getTime());
  return [webhook, ...lasting].map(({ secret }) => secret);
}

export function previousSecretEnd(webhook: Secrets): string | undefined {
  const [previous] = earlierOf(webhook);
  return previous && new Date(previous.untilMs).toISOString();
}

/**
 * The earlier secrets after a rotation: each lasts until its own end or the new one, whichever is
 * sooner. None is dropped to make room, as after lost answers the oldest is the one in use.
 */
export function retireSecret(webhook: Secrets, graceMs: number, now: Date): EarlierSecret[] {
  const endMs = now.getTime() + graceMs;
  const earlier = [{ secret: webhook.secret, untilMs: endMs }, ...earlierOf(webhook)]
    .map(({ secret, untilMs }) => ({ secret, untilMs: Math.min(untilMs, endMs) }))
    .filter(({ untilMs }) => untilMs > now.getTime());
  if (earlier.length > MAX_EARLIER_SECRETS) {
    throw invalidField(
      'graceMs',
      `${MAX_EARLIER_SECRETS} earlier secrets still sign. Wait for one to end, or end them all with 0`,
    );
  }
  return earlier;
}
