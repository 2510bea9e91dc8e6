import type { PortalLimit } from '@weir/contracts';
import { describeRoundedAmount, figuresMeterOf } from '../format/amount.format';
import { formatDuration, formatTime } from '../format/time.format';

/** A balance, as far as both operators and customers are told it. */
export type Reading = PortalLimit;

export type Role = 'allowance' | 'credit' | 'overage';

/** What a budget is to its customer, by its period and its place in the chain. */
export function roleOf({ period, quota }: Reading, place: number): Role {
  if (period === 'lifetime' && quota !== null) return 'credit';
  return place === 0 ? 'allowance' : 'overage';
}

/** What the figures of a balance are made of, where that is not plain from its headline. */
export function notesOf(reading: Reading, role: Role): string[] {
  const { kind, period, held, granted = 0, rolledOver, remaining, debt } = reading;
  const amount = (value: number): string => describeRoundedAmount(value, figuresMeterOf(reading));
  // A lifetime budget's grants are those of all time, most of them long spent.
  const topUps = period === 'lifetime' ? 0 : granted;
  return [
    role === 'overage' &&
      remaining !== null &&
      (remaining > 0 ? `Up to ${amount(remaining)} more is allowed` : 'No more is allowed'),
    rolledOver && `${amount(rolledOver)} rolled over`,
    topUps > 0 && `${amount(topUps)} topped up`,
    topUps < 0 && `${amount(-topUps)} taken away`,
    kind === 'budget' && held && `${amount(held)} held for calls in progress`,
    debt && `${amount(debt)} ${role === 'credit' ? 'in debt' : 'over the limit'}`,
  ].filter((note) => typeof note === 'string');
}

/** The parts of what is left that expire. Holds have claimed those that expire first. */
function expiringOf({ expiring = [], held = 0 }: Reading): NonNullable<Reading['expiring']> {
  let claimed = held;
  return expiring.flatMap(({ remaining, expiresAt }) => {
    const free = remaining - claimed;
    claimed = Math.max(0, -free);
    return free > 0 ? { remaining: free, expiresAt } : [];
  });
}

/** What comes next for a balance, in the order in which it comes. */
export function describeFuture(reading: Reading, role: Role, timeZone?: string): string[] {
  const {
    kind,
    meter,
    period,
    quota,
    resetMs,
    renewsAt,
    scheduled,
    granted = 0,
    rolledOver,
  } = reading;
  if (kind !== 'budget') return resetMs ? [`Full in ${formatDuration(resetMs)}`] : [];
  const on = (at: string): string => `on ${formatTime(at, 'dateTime', timeZone)}`;
  const size = (amount: number | null): string =>
    amount === null
      ? 'no limit'
      : `${role === 'overage' ? 'a limit of ' : ''}${describeRoundedAmount(amount, meter)}`;
  const renews = role === 'overage' ? 'Starts again' : 'Renews';
  const rollover = rolledOver === undefined ? '' : ' and any rollover';
  const expiries = expiringOf(reading).map(
    (part) => `${describeRoundedAmount(part.remaining, meter)} expires ${on(part.expiresAt)}`,
  );

  if (scheduled) {
    const { at, change, amount = null } = scheduled;
    const sentences = {
      renews: `${renews} with ${size(amount)}${amount === null ? '' : rollover} ${on(at)}, when the plan changes`,
      resizes: `The plan's part becomes ${size(amount)} ${on(at)}. What was used still counts`,
      ends:
        role === 'credit'
          ? `Cannot be spent once the plan changes ${on(at)}. Added credit is kept`
          : `Ends ${on(at)}, when the plan changes`,
    };
    return [...expiries, sentences[change]];
  }
  if (period === 'lifetime' || resetMs === null) return expiries;

  const when = `in ${formatDuration(resetMs)}${renewsAt ? `, ${on(renewsAt)}` : ''}`;
  if (quota === null || (!granted && !rolledOver)) return [`${renews} ${when}`];
  return [`${renews} with ${size(quota - granted - (rolledOver ?? 0))}${rollover} ${when}`];
}
