import { balanceValue, labelOf, type Labels, type Limit } from '@weir/contracts';
import { hash } from 'node:crypto';
import { NEVER_MS } from './calendar';

/** 132 bits: callers choose label values, and must not be able to make two share a balance. */
const DIGEST_LENGTH = 22;

export function digestOf(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, DIGEST_LENGTH);
}

/** Names an owner's balance. It holds all that a balance belongs to, so it outlives other edits. */
export function balanceIdOf(limit: Limit): string {
  return `${limit.name}:${limit.meter}:${limit.kind === 'budget' ? limit.period : limit.kind}`;
}

const BILLING_PERIOD = /^([^:]*:[^:]*:(?:month|year))(?:@(\d+))?/;

/** Whether a balance lasts for a billing month or year. */
export function isBillingBalance(balanceId: string): boolean {
  return BILLING_PERIOD.test(balanceId);
}

/**
 * A restart gives the balances of months and years new ids, as the new period may end just when the
 * old would have.
 */
export function afterRestart(balanceId: string, restartMs: number): string {
  return balanceId.replace(BILLING_PERIOD, restartMs > 0 ? `$1@${restartMs}` : '$1');
}

/** The restart that a balance follows, or 0. */
export function restartMsOf(balanceId: string): number {
  return balanceId.includes('@') ? Number(BILLING_PERIOD.exec(balanceId)?.[2] ?? 0) : 0;
}

/** An id as it is before any restart. */
export function beforeRestarts(balanceId: string): string {
  return balanceId.includes('@') ? afterRestart(balanceId, 0) : balanceId;
}

/** The values among `labels` that choose a balance of a limit with `per`. */
export function choosingLabels(per: readonly string[], labels: Labels | undefined): Labels {
  const chosen: Labels = {};
  for (const name of per) if (labels && Object.hasOwn(labels, name)) chosen[name] = labels[name]!;
  return chosen;
}

/** The id of a balance that a limit with `per` keeps for some labels. The order of `per` is nothing. */
export function labelledBalanceId(
  ownerId: string,
  balanceId: string,
  per: readonly string[],
  labels: Labels | undefined,
): string {
  let identity = `${ownerId} ${beforeRestarts(balanceId)}`;
  for (const name of per.length > 1 ? [...per].sort() : per) {
    // No value is empty or holds a NUL.
    identity += `\0${name}=${balanceValue(name, labelOf(labels, name) ?? '')}`;
  }
  return `${balanceId}:${digestOf(identity)}`;
}

/** The id of the balance of a grant that expires. */
export function grantBalanceId(ownerId: string, balanceId: string, idempotencyKey: string): string {
  return `${balanceId}:${digestOf(`grant ${ownerId} ${idempotencyKey}`)}`;
}

/** Only the balance of a grant that expires is of a lifetime budget, and yet ends. */
export function isGrantBalance(total: { balanceId: string; periodEndMs: number }): boolean {
  return total.periodEndMs !== NEVER_MS && total.balanceId.split(':')[2] === 'lifetime';
}

/** Where an engine keeps a balance. */
export interface Address {
  accountId: string;
  /** '' in a detached account, which has one balance only. */
  balanceId: string;
}

/** A balance whose id ends in a digest is detached: it is an account of its own. */
export function isDetachedBalance(balanceId: string): boolean {
  return balanceId.split(':').length > 3;
}

/** A restart moves no balance, so holds count on. */
export function addressOf(tenantId: string, ownerId: string, balanceId: string): Address {
  const [name, , , digest] = balanceId.split(':');
  if (digest === undefined) return { accountId: ownerId, balanceId: beforeRestarts(balanceId) };
  return { accountId: `${tenantId} ${name} ${digest}`, balanceId: '' };
}

/** What `addressOf` takes to give this address. Undefined if its owner is gone. */
export function referenceAt(
  { accountId, balanceId }: Address,
  tenantOf: (ownerId: string) => string | undefined,
): { tenantId: string; ownerId: string; balanceId: string } | undefined {
  const [ownerId, name, digest] = accountId.split(' ') as [string, string?, string?];
  const tenantId = tenantOf(ownerId);
  if (tenantId === undefined) return undefined;
  return { tenantId, ownerId, balanceId: digest ? `${name}:::${digest}` : balanceId };
}

/** The tenant and limit name among whose balances a detached account counts. */
export function groupOf(accountId: string): string {
  return accountId.slice(0, -DIGEST_LENGTH);
}

/** The tenant of a detached account. */
export function tenantOf(accountId: string): string {
  return accountId.slice(0, accountId.indexOf(' '));
}

/** One of a tenant's 4,096 slices of detached accounts, by the start of their digests. */
export function sliceOf(accountId: string): string {
  return `${tenantOf(accountId)} ${accountId.slice(-DIGEST_LENGTH, 2 - DIGEST_LENGTH)}`;
}

/** Who made a detached balance that no call makes: a key its own. Any key may have made a tenant's. */
export function sourceOf(balance: { tenantId: string; ownerId: string }): string | undefined {
  return balance.ownerId === balance.tenantId ? undefined : balance.ownerId;
}
