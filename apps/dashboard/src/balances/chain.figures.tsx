import type { ReactNode } from 'react';
import {
  describeRoundedAmount,
  figuresMeterOf,
  formatRoundedAmount,
} from '../format/amount.format';
import { Badge, QuotaBar } from '../ui';
import { describeFuture, notesOf, type Reading, type Role, roleOf } from './chain.wording';

function Line({ figure, children }: { figure: string; children: ReactNode }): ReactNode {
  return (
    <span>
      <span className="text-[1.15em] font-semibold">{figure}</span>{' '}
      <span className="text-muted">{children}</span>
    </span>
  );
}

/** Credit has no "of", as its size is all that was ever granted. Overage has no bar to fill. */
function Headline({ reading, role }: { reading: Reading; role: Role }): ReactNode {
  const meter = figuresMeterOf(reading);
  const amount = (value: number): string => describeRoundedAmount(value, meter);
  const quota = Math.max(0, reading.quota ?? 0);
  const { kind, remaining, used = quota - (remaining ?? 0) } = reading;

  if (remaining === null) return <Line figure={amount(used)}>used, with no limit</Line>;
  if (role === 'credit') return <Line figure={amount(remaining)}>left</Line>;
  if (role === 'overage') return <Line figure={amount(used)}>used</Line>;
  return (
    <div className="space-y-1.5">
      <p className="flex flex-wrap items-baseline justify-between gap-x-4">
        <Line figure={formatRoundedAmount(used, meter)}>
          of {amount(quota)} {kind === 'concurrency' ? 'open' : 'used'}
        </Line>{' '}
        <span className="text-muted">{amount(remaining)} left</span>
      </p>
      <QuotaBar used={quota - remaining} quota={quota} />
    </div>
  );
}

interface ChainFiguresProps {
  /** One limit's balance, or those of a chain's budgets in the order of paying. */
  chain: Reading[];
  /** What to call a budget. Without it, only a chain's are named. */
  titleOf?: (reading: Reading) => string;
  timeZone?: string;
  className?: string;
}

/** A balance for operators and customers alike. A chain's parts are never added up. */
export function ChainFigures({
  chain,
  titleOf,
  timeZone,
  className = '',
}: ChainFiguresProps): ReactNode {
  const isChain = chain.length > 1;
  return (
    <div className={`grid grid-cols-1 gap-x-8 gap-y-3 tabular-nums ${className}`}>
      {chain.map((reading, place) => {
        const role = roleOf(reading, place);
        const isInUse = role === 'overage' && (reading.used ?? 0) > 0;
        const notes = notesOf(reading, role).join(' · ');
        return (
          <div key={reading.name} className="space-y-1">
            {(isChain || titleOf) && (
              <p className="flex flex-wrap items-center gap-x-2 text-[13px] font-medium">
                {titleOf?.(reading) ?? reading.name}{' '}
                {isChain && reading.name !== role && <Badge>{role}</Badge>}
                {isInUse && <Badge tone="warn">Beyond the allowance</Badge>}
              </p>
            )}
            <Headline reading={reading} role={role} />
            {[notes, ...describeFuture(reading, role, timeZone)].map(
              (line, index) =>
                line && (
                  <p key={index} className="text-xs text-muted">
                    {line}
                  </p>
                ),
            )}
          </div>
        );
      })}
    </div>
  );
}
