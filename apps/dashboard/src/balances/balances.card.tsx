import {
  labelOf,
  type Labels,
  type Limit,
  type LimitBalance,
  type OwnerKind,
  valueMatching,
} from '@weir/contracts';
import { Infinity as InfinityIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { labelsIn } from '../filters/label.filter';
import { useUrlState } from '../filters/url-state';
import { describeLabels } from '../format/label.format';
import { chainsOf } from '../limits/chains';
import { describeChain } from '../limits/limit.sentence';
import { Card, Empty, Loaded } from '../ui';
import { BalanceRow } from './balance.row';
import { DormantRows } from './dormant.rows';
import { type BalanceSource, useBalances } from './live-balance.hook';
import { LookupForm } from './lookup.form';
import type { Owner } from './owner';
import { useOwnerLimits } from './owner.limits';

interface BalancesCardProps {
  kind: OwnerKind;
  id: string;
  /** A key's balances include its tenant's. */
  owners: Partial<Record<OwnerKind, Owner>>;
}

function labelNamesOf({ per = [], when, unless }: Limit): string[] {
  return [...per, ...Object.keys({ ...when, ...unless })];
}

/** Labels that meet a limit's `when`. Its `per` labels are not guessed. */
function labelsMeeting({ when = {}, per = [] }: Partial<Limit> = {}): Labels {
  const asked = Object.entries(when).filter(([name]) => !per.includes(name));
  return Object.fromEntries(
    asked.map(([name, patterns]) => [name, valueMatching(name, patterns[0]!)]),
  );
}

function OwnerRows({
  owner,
  balances,
  source,
}: {
  owner: Owner | undefined;
  balances: LimitBalance[];
  source: BalanceSource;
}): ReactNode {
  const { limits } = useOwnerLimits(owner);
  if (!owner) return null;
  const isLookup = Object.keys(source.labels).length > 0;
  const unmet = limits.filter(({ name }) => isLookup && !balances.some((met) => met.name === name));
  return (
    <>
      {chainsOf(balances).map((chain) => (
        <BalanceRow key={chain[0]!.name} chain={chain} owner={owner} source={source} />
      ))}
      {chainsOf(unmet).map((chain) => (
        <li key={chain[0]!.name} className="px-4 py-3 text-[13px] wrap-anywhere text-muted">
          <span className="font-semibold">{chain[0]!.name}</span> does not apply to such a call:{' '}
          {describeChain(chain)}
        </li>
      ))}
    </>
  );
}

export function BalancesCard({ kind, id, owners }: BalancesCardProps): ReactNode {
  const [state] = useUrlState();
  const budget = useOwnerLimits(owners[kind]).limits.find(({ name }) => name === state.budget);
  const labels = { ...labelsMeeting(budget), ...labelsIn(state) };
  const lookedUp = describeLabels(labels);
  const source = { kind, id, labels };
  const balance = useBalances(source);
  const inForce = [...useOwnerLimits(owners.key).limits, ...useOwnerLimits(owners.tenant).limits];
  const asked = inForce.flatMap(labelNamesOf).filter((name) => !labelOf(owners.key?.labels, name));
  const names = [...new Set([...asked, ...Object.keys(labels)])];
  const dormantLimits = owners[kind]?.dormantLimits;
  return (
    <Card title="Balances" description={lookedUp && `As a call with ${lookedUp} meets them`}>
      {names.length > 0 && (
        <LookupForm key={JSON.stringify([names, labels])} names={names} labels={labels} />
      )}
      <Loaded query={balance}>
        {({ limits, dormant }) =>
          limits.length + inForce.length === 0 && !dormant && !dormantLimits ? (
            <Empty icon={InfinityIcon} title={`No limits on this ${kind}`}>
              Its calls are counted all the same. Give it a plan or limits of its own to hold it to
              an allowance.
            </Empty>
          ) : (
            <ul className="divide-y">
              {(['key', 'tenant'] as const).map((ownerKind) => (
                <OwnerRows
                  key={ownerKind}
                  owner={owners[ownerKind]}
                  balances={limits.filter(({ owner }) => owner === ownerKind)}
                  source={source}
                />
              ))}
              <DormantRows credit={dormant} limits={dormantLimits} />
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
