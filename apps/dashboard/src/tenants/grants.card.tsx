import type { Grant, OwnerKind } from '@weir/contracts';
import type { ReactNode } from 'react';
import { LIVE_MS, useList, useRead } from '../api/api.hooks';
import { OWNER_ROUTES } from '../balances/owner';
import { VoidDialog } from '../balances/void.dialog';
import { describeAmount } from '../format/amount.format';
import { formatTime } from '../format/time.format';
import { useOperator } from '../session/operator.context';
import { Button, Card, Moment, PagedTable, useDialogs, useNow } from '../ui';

function Expiry({ at, period }: { at?: string; period?: string }): ReactNode {
  const now = useNow();
  if (!at && period === 'lifetime') return 'Never';
  if (!at) return period ? `With the ${period} it was made in` : '–';
  if (Date.parse(at) <= now)
    return <span className="text-muted">Expired {formatTime(at, 'date')}</span>;
  return (
    <time dateTime={at} title={formatTime(at, 'full')}>
      {formatTime(at, 'dateTime')}
    </time>
  );
}

function budgetOf({ limitName, labels = {} }: Grant): string {
  const pairs = Object.entries(labels).map(([name, value]) => `${name} ${value}`);
  return pairs.length > 0 ? `${limitName} (${pairs.join(', ')})` : limitName;
}

/** A tenant's or key's grants, newest first. It is left out while there are none. */
export function GrantsCard({ kind, id }: { kind: OwnerKind; id: string }): ReactNode {
  const { isAdmin, isPlatformAdmin } = useOperator();
  const { open } = useDialogs();
  const now = useNow();
  const list = useList(OWNER_ROUTES[kind].grants, { id, query: { pageSize: 10 } });
  const grants = list.isPlaceholderData ? undefined : list.data;
  const balance = useRead(OWNER_ROUTES[kind].balance, grants?.length ? { id } : null, {
    refreshMs: LIVE_MS,
  });
  if ((!grants?.length && !list.error) || balance.isLoading) return null;

  const budgets = [...(balance.data?.limits ?? []), ...(balance.data?.dormant ?? [])];
  const limitOf = ({ limitName }: Grant): { meter: string; period?: string } | undefined =>
    budgets.find(({ owner, name }) => owner === kind && name === limitName);
  const meterOf = (grant: Grant): string => grant.meter ?? limitOf(grant)?.meter ?? 'permits';
  const figure = (grant: Grant, amount: number): string => describeAmount(amount, meterOf(grant));

  function leftOf(grant: Grant): string {
    const { voidedAt, voided, remaining } = grant;
    if (voidedAt) return voided === undefined ? 'Being voided' : `${figure(grant, voided)} voided`;
    return remaining === undefined ? '–' : figure(grant, remaining);
  }

  function voidButton(grant: Grant): ReactNode {
    const { amount, voidedAt, expiresAt } = grant;
    const hasEnded = voidedAt || (expiresAt && Date.parse(expiresAt) <= now);
    if (amount < 0 || hasEnded || !(kind === 'key' ? isAdmin : isPlatformAdmin)) return null;
    const dialog = <VoidDialog kind={kind} id={id} grant={grant} meter={meterOf(grant)} />;
    return <Button onClick={() => open(dialog)}>Void</Button>;
  }

  return (
    <Card title="Grants" description="What expires soonest is spent first.">
      <PagedTable
        label="Grants"
        list={{ ...list, data: grants, readAll: async () => grants ?? [] }}
        columns={[
          {
            header: 'Budget',
            cell: (grant) => (
              <>
                {budgetOf(grant)}
                {grant.reason && <p className="text-xs wrap-anywhere text-muted">{grant.reason}</p>}
              </>
            ),
          },
          { header: 'Amount', kind: 'number', cell: (grant) => figure(grant, grant.amount) },
          {
            header: 'Left',
            kind: 'number',
            cell: leftOf,
          },
          {
            header: 'Expires',
            secondary: true,
            cell: (grant) =>
              grant.amount < 0 && limitOf(grant)?.period === 'lifetime' ? (
                '–'
              ) : (
                <Expiry at={grant.expiresAt} period={limitOf(grant)?.period} />
              ),
          },
          {
            header: 'Granted',
            secondary: true,
            cell: ({ createdAt }) => <Moment at={createdAt} />,
          },
          { header: 'Actions', kind: 'actions', cell: voidButton },
        ]}
      />
    </Card>
  );
}
