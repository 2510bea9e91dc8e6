import { labelOf, type Labels, type LimitBalance } from '@weir/contracts';
import { type ReactNode, useState } from 'react';
import { call } from '../api/api.client';
import { invalidInput } from '../api/api.error';
import { AmountField, readAmount } from '../format/amount.field';
import { describeAmount, parseAmount, unitOf } from '../format/amount.format';
import { describeLabels } from '../format/label.format';
import { browserTimeZone } from '../format/time.format';
import { fromTimeInput } from '../format/time.input';
import { FormDialog, Notice, TextField, useFields } from '../ui';
import { showToast } from '../ui/toast';
import {
  describeDone,
  describeGrant,
  describeReset,
  describeStanding,
} from './correction.sentence';
import { type BalanceSource, useLiveBalance } from './live-balance.hook';
import { type Owner, OWNER_ROUTES } from './owner';

interface BalanceDialogProps {
  owner: Owner;
  source: BalanceSource;
  /** As it was when the dialog opened. */
  opened: LimitBalance;
}

/** "daily for user u_81". */
function nameOf({ name, per, labels }: LimitBalance): string {
  return per ? `${name} for ${describeLabels(labels) || 'calls without labels'}` : name;
}

/** Names the balance that is shown, also if it is that of calls that lack a label. */
function labelsChoosing({ per, labels }: LimitBalance): Labels | undefined {
  return per && Object.fromEntries(per.map((name) => [name, labelOf(labels, name) ?? '']));
}

export function TopUpDialog({ owner, source, opened }: BalanceDialogProps): ReactNode {
  const live = useLiveBalance(source, opened);
  const { balance, trouble } = live;
  const { name: limitName, meter, period, remaining, debt } = balance;
  const [values, bind] = useFields({ amount: '', expiresAt: '', reason: '' });
  // One for the dialog's life, so that sending again after a lost answer grants only once.
  const [idempotencyKey] = useState(() => crypto.getRandomValues(new Uint32Array(4)).join('-'));
  const typed = parseAmount(values.amount, meter);
  const mayExpire = period === 'lifetime' && !balance.per && !(typed < 0);

  async function grant(): Promise<void> {
    const amount = readAmount(values.amount, meter, 'amount');
    if (amount === 0) throw invalidInput([{ path: 'amount', message: '0 would change nothing' }]);
    const expiresAt = mayExpire && values.expiresAt ? fromTimeInput(values.expiresAt) : undefined;
    const reason = values.reason.trim() || undefined;
    const body = {
      limitName,
      labels: labelsChoosing(balance),
      amount,
      expiresAt,
      reason,
      idempotencyKey,
    };
    const after = await call(OWNER_ROUTES[balance.owner].grant, { id: owner.id, body });
    const done = `${amount > 0 ? 'Added' : 'Took away'} ${describeAmount(Math.abs(amount), meter)}`;
    showToast(describeDone(done, after, balance));
  }

  const lasts = period === 'lifetime' ? '' : ` A top-up lasts until the end of this ${period}.`;
  return (
    <FormDialog
      title={`Top up ${nameOf(balance)}`}
      description={`${owner.name} has ${describeStanding(remaining ?? 0, debt, meter)}${balance.per ? ' in this balance' : ''}.${lasts}`}
      submitLabel={typed < 0 ? 'Take away' : 'Top up'}
      run={grant}
    >
      <AmountField
        label="Amount"
        meter={meter}
        required
        inputMode="text"
        hint={`In ${unitOf(meter)}. A negative amount takes away.`}
        {...bind('amount')}
      />
      {mayExpire && (
        <TextField
          label="Expires"
          hint={`What is unspent goes then. In ${browserTimeZone()}; empty for never.`}
          type="datetime-local"
          {...bind('expiresAt')}
        />
      )}
      <TextField
        label="Reason"
        hint="The tenant's own operators can read it."
        {...bind('reason')}
      />
      {trouble && <Notice tone="warn">{trouble}</Notice>}
      {!trouble && Number.isInteger(typed) && typed !== 0 && (
        <Notice tone={debt > 0 || (remaining ?? 0) + typed < 0 ? 'warn' : 'neutral'}>
          <p role="status">{describeGrant(live, typed)}</p>
        </Notice>
      )}
    </FormDialog>
  );
}

export function ResetDialog({ owner, source, opened }: BalanceDialogProps): ReactNode {
  const live = useLiveBalance(source, opened);
  const { balance, trouble } = live;

  async function reset(): Promise<void> {
    const body = { limitName: balance.name, labels: labelsChoosing(balance) };
    const after = await call(OWNER_ROUTES[balance.owner].reset, { id: owner.id, body });
    showToast(describeDone('Limit reset', after, balance));
  }

  return (
    <FormDialog
      title={`Reset ${nameOf(balance)}?`}
      description={`Of ${owner.name}. Reports still count what was used.`}
      submitLabel="Reset"
      waiting={balance.used === 0}
      run={reset}
    >
      {trouble ? (
        <Notice tone="warn">{trouble}</Notice>
      ) : (
        <p className="text-[13px]">{describeReset(live)}</p>
      )}
    </FormDialog>
  );
}
