import type { Balance, LimitBalance } from '@weir/contracts';
import { describeAmount } from '../format/amount.format';
import type { LiveBalance } from './live-balance.hook';

/** Credit that expires can be left beside a debt, as it is a balance of its own. */
export function describeStanding(left: number, debt: number, meter: string): string {
  if (debt <= 0) return `${describeAmount(left, meter)} left`;
  const spendable = left > 0 ? describeAmount(left, meter) : 'nothing';
  return `${spendable} left, and a debt of ${describeAmount(debt, meter)}`;
}

/** A chain's holds fill its budgets in order, so they move when a budget before the last changes. */
function describeOutcome(
  { balance, later }: LiveBalance,
  change: (left: number, debt: number) => [left: number, debt: number],
): string {
  const { remaining, debt, held = 0, meter } = balance;
  const moving = later.length > 0 ? held : 0;
  const holds = later.reduce((sum, link) => sum + (link.held ?? 0), moving);
  const [left, owed] = change((remaining ?? 0) + moving, debt);
  return `There will be ${describeStanding(Math.max(0, left - holds), owed, meter)}.`;
}

/** Of a top-up, or a negative one. */
export function describeGrant(live: LiveBalance, amount: number): string {
  const { debt, meter } = live.balance;
  const outcome = describeOutcome(live, (left, owed) => {
    const toDebt = amount > 0 ? Math.min(amount, owed) : Math.min(0, left + amount);
    return [left + amount - toDebt, owed - toDebt];
  });
  if (debt === 0 || amount < 0) return outcome;
  return `The debt takes ${amount > debt ? describeAmount(debt, meter) : 'all'} of this. ${outcome}`;
}

/** A reset forgives what was used, and leaves top-ups and holds as they are. */
export function describeReset(live: LiveBalance): string {
  const { kind, quota, used = 0, held = 0, granted = 0, meter } = live.balance;
  const amount = (value: number): string => describeAmount(value, meter);
  if (quota === null) return `This forgives the ${amount(used)} used. Statements keep it.`;
  if (kind === 'bucket') return `The bucket is filled to ${amount(quota)} now.`;
  const outcome = describeOutcome(live, (left, debt) => [
    Math.max(0, left - debt + used),
    Math.max(0, debt - left - used),
  ]);
  return [
    used > 0
      ? `This forgives the ${amount(used)} used. ${outcome}`
      : 'Nothing has been used, so a reset would change nothing.',
    held > 0 && `Open holds keep their ${amount(held)}.`,
    granted < 0 && `The ${amount(-granted)} taken away stays so: top up to give it back.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** What was done, and how the server's answer says that the balance then stood. */
export function describeDone(done: string, { limits }: Balance, of: LimitBalance): string {
  const after = limits.find(({ owner, name }) => owner === of.owner && name === of.name);
  if (!after || after.remaining === null) return done;
  return `${done}: ${describeStanding(after.remaining, after.debt, after.meter)}`;
}
