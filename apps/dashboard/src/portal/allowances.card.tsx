import type { PortalBalance, PortalLimit } from '@weir/contracts';
import { Infinity as Unlimited } from 'lucide-react';
import type { ReactNode } from 'react';
import { useList, useRead } from '../api/api.hooks';
import { ChainFigures } from '../balances/chain.figures';
import { describeRoundedAmount } from '../format/amount.format';
import { formatTime } from '../format/time.format';
import { chainsOf } from '../limits/chains';
import { Card, Empty, Loaded, Notice, ShowMore } from '../ui';
import { describeAllowance, describeLabels, titleOf } from './allowance.wording';
import { usePortal } from './portal.context';

const hasFigures = ([first]: PortalLimit[]): boolean => first!.kind === 'budget' && !first!.varies;
const idOf = ([first]: PortalLimit[]): string => `${first!.owner} ${first!.name}`;

function titleWithLabels({ name, labels }: PortalLimit): string {
  return [titleOf(name), describeLabels(labels)].filter(Boolean).join(', for ');
}

function Chain({ chain }: { chain: PortalLimit[] }): ReactNode {
  const { timeZone } = usePortal();
  const isChain = chain.length > 1;
  return (
    <li className={`space-y-2 ${isChain ? 'col-span-full rounded-lg border p-3' : ''}`}>
      {isChain && <p className="text-xs text-muted">Used in this order</p>}
      <ChainFigures
        chain={chain}
        titleOf={titleWithLabels}
        timeZone={timeZone}
        className={isChain ? 'sm:auto-cols-fr sm:grid-flow-col' : ''}
      />
      {chain.every(({ remaining }) => remaining === 0) && (
        <Notice tone="warn">Nothing is left, so calls that need this are refused.</Notice>
      )}
    </li>
  );
}

/** A limit with no figure to show: its size, and those of the budgets that follow it. */
function Rule({ chain }: { chain: PortalLimit[] }): ReactNode {
  const [first, ...later] = chain;
  return (
    <li className="text-[13px]">
      <p className="font-medium">{titleOf(first!.name)}</p>
      <p className="text-muted">{describeAllowance(first!)}</p>
      {later.map((limit) => (
        <p key={limit.name} className="text-muted">
          Then {titleOf(limit.name)}: {describeAllowance(limit)}
        </p>
      ))}
    </li>
  );
}

function Allowances({ title, balance }: { title: string; balance: PortalBalance }): ReactNode {
  const { planName, nextPlan, limits, dormant = [] } = balance;
  const { timeZone } = usePortal();
  if (!planName && !nextPlan && limits.length + dormant.length === 0) return null;
  const chains = (['key', 'tenant'] as const).flatMap((kind) =>
    chainsOf(limits.filter(({ owner }) => owner === kind)),
  );
  return (
    <div className="space-y-3 border-b p-4 wrap-anywhere last:border-b-0">
      <div>
        <h3 className="text-xs font-medium text-muted">{title}</h3>
        {planName && <p className="font-semibold">Plan: {planName}</p>}
      </div>
      {nextPlan && (
        <Notice>
          The plan changes to {nextPlan.name} on {formatTime(nextPlan.at, 'dateTime', timeZone)}.
        </Notice>
      )}
      <ul className="grid grid-cols-1 gap-x-8 gap-y-5 empty:hidden sm:grid-cols-2">
        {chains.filter(hasFigures).map((chain) => (
          <Chain key={idOf(chain)} chain={chain} />
        ))}
        {chains
          .filter((chain) => !hasFigures(chain))
          .map((chain) => (
            <Rule key={idOf(chain)} chain={chain} />
          ))}
        {dormant.map(({ name, meter, remaining }, index) => (
          <li key={index} className="text-[13px]">
            <p className="font-medium">{titleOf(name)}</p>
            <p className="text-muted">
              {describeRoundedAmount(remaining, meter)} of credit is kept for you. Your present plan
              cannot spend it.
            </p>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function AllowancesCard(): ReactNode {
  const { tenantId } = usePortal();
  const account = useRead('getPortalBalance', { query: { tenantId } });
  const keys = useList('listPortalKeyBalances', { query: { tenantId, pageSize: 5 } });
  const isUnlimited =
    account.data?.limits.length === 0 &&
    !keys.hasNextPage &&
    keys.data?.every(({ limits }) => limits.length === 0);
  return (
    <Card title="What is left">
      <Loaded query={account}>
        {(balance) => (
          <>
            <Allowances title="Shared by all your keys" balance={balance} />
            <Loaded query={keys} rows={1}>
              {(items) =>
                items.map((key) => (
                  <Allowances key={key.id} title={`Key: ${key.name}`} balance={key} />
                ))
              }
            </Loaded>
          </>
        )}
      </Loaded>
      {isUnlimited && (
        <Empty icon={Unlimited} title="No limits to show">
          Limits on your account or its keys will appear here.
        </Empty>
      )}
      <ShowMore list={keys} />
    </Card>
  );
}
