import type { LimitBalance } from '@weir/contracts';
import { describeAmount } from '../format/amount.format';

/** Credit that expires can be left beside a debt, as it is a balance of its own. */
export function describeStanding(left: number, debt: number, meter: string): string {
  if (debt <= 0) return `${describeAmount(left, meter)} left`;
  const spendable = left > 0 ? describeAmount(left, meter) : 'nothing';
  return `${spendable} left, and a debt of ${describeAmount(debt, meter)}`;
}

export function describeTopUp({ remaining, debt, meter }: LimitBalance, amount: number): string {
  const paid = Math.min(amount, debt);
  const after = `There will be ${describeStanding((remaining ?? 0) + amount - paid, debt - paid, meter)}.`;
  if (debt === 0) return after;
  return `The debt takes ${amount > debt ? describeAmount(debt, meter) : 'all'} of this. ${after}`;
}

export function describeTaking(balance: LimitBalance, amount: number): string {
  const { debt, meter } = balance;
  const remaining = balance.remaining ?? 0;
  const taken = Math.min(amount, remaining);
  return `There will be ${describeStanding(remaining - taken, debt + amount - taken, meter)}.`;
}

/** A reset forgives what was used, and leaves top-ups and holds as they are. */
export function describeReset(balance: LimitBalance): string {
  const { kind, quota, used = 0, held = 0, granted = 0, meter } = balance;
  const amount = (value: number): string => describeAmount(value, meter);
  if (quota === null) return `This forgives the ${amount(used)} used. Statements keep it.`;
  if (kind === 'bucket') return `The bucket is filled to ${amount(quota)} now.`;
  return [
    used > 0
      ? `This forgives the ${amount(used)} used. There will be ${describeStanding(Math.max(0, quota - held), held - quota, meter)}.`
      : 'Nothing has been used, so a reset would change nothing.',
    held > 0 && `Open holds keep their ${amount(held)}.`,
    granted < 0 && `The ${amount(-granted)} taken away stays so: top up to give it back.`,
  ]
    .filter(Boolean)
    .join(' ');
}
