import { labelOf, type LimitBalance } from '@weir/contracts';
import { Plus, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { LabelChips } from '../format/label.chips';
import { allOf, anyOf } from '../format/label.format';
import { chainWith } from '../limits/chains';
import { describeChain } from '../limits/limit.sentence';
import { PlanLink } from '../search/resource.link';
import { useOperator } from '../session/operator.context';
import { Badge, Menu, useDialogs } from '../ui';
import { ResetDialog, TopUpDialog } from './balance.dialogs';
import { ChainFigures } from './chain.figures';
import type { BalanceSource } from './live-balance.hook';
import type { Owner } from './owner';
import { useOwnerLimits } from './owner.limits';

interface BalanceRowProps {
  /** One limit's balance, or those of a chain's budgets. */
  chain: LimitBalance[];
  owner: Owner;
  source: BalanceSource;
}

function BalanceMenu({ chain, owner, source }: BalanceRowProps): ReactNode {
  const { isAdmin, isPlatformAdmin } = useOperator();
  const { open } = useDialogs();
  const first = chain[0]!;
  const mayChange = first.owner === 'key' ? isAdmin : isPlatformAdmin;
  if (!mayChange || owner.status === 'revoked' || first.trialOf) return null;
  const items = chain.flatMap((balance) => {
    const which = chain.length > 1 ? ` ${balance.name}` : '';
    return [
      balance.kind === 'budget' &&
        balance.quota !== null && {
          label: `Top up${which}`,
          icon: Plus,
          onSelect: () => open(<TopUpDialog owner={owner} source={source} opened={balance} />),
        },
      balance.kind !== 'concurrency' &&
        balance.period !== 'lifetime' && {
          label: `Reset${which}`,
          icon: RotateCcw,
          onSelect: () => open(<ResetDialog owner={owner} source={source} opened={balance} />),
        },
    ];
  });
  return <Menu label={`Actions for ${first.name}`} items={items} />;
}

export function BalanceRow({ chain, owner, source }: BalanceRowProps): ReactNode {
  const { plan, limits } = useOwnerLimits(owner);
  const first = chain[0]!;
  const inForce = chainWith(first.name, limits);
  const own = owner.limits.find(({ name }) => name === first.name);
  const inherited = plan?.limits.find(({ name }) => name === first.name);
  const absent = first.per?.filter((name) => !labelOf(first.labels, name)) ?? [];
  // A limit that asks for a label never meets a call without it, so that balance means nothing.
  const isUnused = absent.some((name) => Object.hasOwn(inForce[0]?.when ?? {}, name));

  return (
    <li
      aria-label={`${first.name} of the ${first.owner}`}
      className="grid grid-cols-[minmax(0,1fr)_auto] items-start gap-x-4 gap-y-2 px-4 py-3 text-[13px] sm:grid-cols-[minmax(0,1fr)_minmax(0,1fr)_2rem]"
    >
      <div className="wrap-anywhere">
        <p className="flex flex-wrap items-center gap-x-2 font-semibold">
          {chain.map(({ name }) => name).join(', ')}
          <LabelChips labels={first.labels} />
          {first.owner === 'tenant' && <Badge>Whole tenant</Badge>}
          {first.mode === 'shadow' && <Badge>Shadow</Badge>}
          {!isUnused && chain.every(({ remaining }) => remaining === 0) && (
            <Badge tone="danger">Nothing left</Badge>
          )}
        </p>
        <p>{inForce.length > 0 && describeChain(inForce)}</p>
        <p className="text-xs text-muted">
          {own ? `Set on the ${first.owner}` : 'From plan '}
          {own && inherited && ', in place of plan '}
          {(!own || inherited) && <PlanLink of={owner} />}
          {!own && plan && `, version ${plan.version}`}
        </p>
      </div>
      <div className="space-y-1.5 max-sm:order-last max-sm:col-span-2">
        {absent.length > 0 && (
          <p className="text-xs text-muted">
            Look up one {allOf(absent)} above.
            {!isUnused && ` Calls with no ${anyOf(absent)} share this balance:`}
          </p>
        )}
        {!isUnused && <ChainFigures chain={chain} />}
      </div>
      {!isUnused && <BalanceMenu chain={chain} owner={owner} source={source} />}
    </li>
  );
}
