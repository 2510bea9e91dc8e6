import type { LimitBalance } from '@weir/contracts';
import type { ReactNode } from 'react';
import { Notice } from '../ui';
import { describeTaking, describeTopUp } from './correction.sentence';

/** What a top-up, or a negative one, will leave. */
export function TopUpNotice({
  balance,
  amount,
}: {
  balance: LimitBalance;
  amount: number;
}): ReactNode {
  return (
    <Notice tone={balance.debt > 0 || (balance.remaining ?? 0) + amount < 0 ? 'warn' : 'neutral'}>
      <p role="status">
        {amount < 0 ? describeTaking(balance, -amount) : describeTopUp(balance, amount)}
      </p>
    </Notice>
  );
}
