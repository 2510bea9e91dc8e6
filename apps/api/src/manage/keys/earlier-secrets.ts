import { MAX_EARLIER_SECRETS } from '@weir/contracts';
import type { ChangeDraft } from '../../catalog/changes/change-draft';
import type { KeySecret } from '../../platform/prisma/client';

/** Past on every clock, however far a process's is from Redis's. */
const LONG_AGO = new Date(0);

/** The ends of the secrets that are still in their grace period, soonest first. */
export function graceEndsOf(secrets: Pick<KeySecret, 'expiresAt'>[], now: Date): Date[] {
  return secrets
    .map(({ expiresAt }) => expiresAt ?? LONG_AGO)
    .filter((end) => end > now)
    .sort((a, b) => a.getTime() - b.getTime());
}

/**
 * Starts the grace period of a key's secret. Earlier ones last until their own end or this one's,
 * whichever is sooner, and the oldest ends at once if there are too many. Dead secrets are kept,
 * so that importing one again revives nothing.
 */
export async function retireSecret(
  { tx, now }: ChangeDraft,
  { id: keyId, version }: { id: string; version: number },
  graceMs: number,
): Promise<void> {
  const end = graceMs === 0 ? LONG_AGO : new Date(now.getTime() + graceMs);
  const earlier = await tx.keySecret.findMany({
    where: { keyId, expiresAt: { gt: LONG_AGO } },
    orderBy: { replacedIn: { sort: 'desc', nulls: 'last' } },
  });
  let room = graceMs === 0 ? 0 : MAX_EARLIER_SECRETS - 1;
  for (const secret of earlier) {
    const [ownEnd] = graceEndsOf([secret], now);
    const expiresAt = ownEnd && room-- > 0 ? (ownEnd < end ? ownEnd : end) : LONG_AGO;
    await tx.keySecret.update({ where: { sha256: secret.sha256 }, data: { expiresAt } });
  }
  await tx.keySecret.updateMany({
    where: { keyId, expiresAt: null },
    data: { expiresAt: end, replacedIn: version },
  });
}
