import type { OwnerKind } from '@weir/contracts';
import { Infinity as InfinityIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { LIVE_MS, useRead } from '../api/api.hooks';
import { Card, Empty, Loaded } from '../ui';
import { BalanceRow } from './balance.row';
import { type Owner, OWNER_ROUTES } from './owner';

interface BalancesCardProps {
  kind: OwnerKind;
  id: string;
  /** A key's balances include its tenant's. */
  owners: Partial<Record<OwnerKind, Owner>>;
}

export function BalancesCard({ kind, id, owners }: BalancesCardProps): ReactNode {
  const balance = useRead(OWNER_ROUTES[kind].balance, { id }, { refreshMs: LIVE_MS });
  return (
    <Card title="Balances">
      <Loaded query={balance}>
        {({ limits }) =>
          limits.length === 0 ? (
            <Empty icon={InfinityIcon} title={`No limits on this ${kind}`}>
              Its calls are counted all the same. Give it a plan or limits of its own to hold it to
              an allowance.
            </Empty>
          ) : (
            <ul className="divide-y">
              {limits.map((limit) => {
                const owner = owners[limit.owner];
                return (
                  owner && (
                    <BalanceRow
                      key={`${limit.owner}.${limit.name}`}
                      balance={limit}
                      owner={owner}
                    />
                  )
                );
              })}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
