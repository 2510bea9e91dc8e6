import type { LimitBalance } from '@weir/contracts';
import type { ReactNode } from 'react';
import { describeAmount, figuresMeterOf, formatRoundedAmount } from '../format/amount.format';
import { formatDuration } from '../format/time.format';
import { colourOf, shareOf } from '../ui';

function notesOf(balance: LimitBalance): string {
  const { kind, remaining, held, granted = 0, debt, resetMs, rolledOver } = balance;
  const meter = figuresMeterOf(balance);
  const amount = (value: number): string => formatRoundedAmount(value, meter);
  return [
    remaining === null
      ? `${amount(balance.used ?? 0)} used, no ceiling`
      : `${amount(remaining)} left`,
    rolledOver && `${amount(rolledOver)} rolled over`,
    kind === 'budget' && held && `${amount(held)} held`,
    granted && (granted > 0 ? `${amount(granted)} topped up` : `${amount(-granted)} taken away`),
    debt && `${amount(debt)} in debt`,
    resetMs && `${kind === 'bucket' ? 'full' : 'resets'} in ${formatDuration(resetMs)}`,
  ]
    .filter(Boolean)
    .join(' · ');
}

const sizeOf = ({ quota }: LimitBalance): number => Math.max(0, quota ?? 0);
const takenOf = (balance: LimitBalance): number => sizeOf(balance) - (balance.remaining ?? 0);
const usedOf = (balance: LimitBalance): number => balance.used ?? takenOf(balance);
const sum = (chain: LimitBalance[], figure: (balance: LimitBalance) => number): number =>
  chain.reduce((total, balance) => total + figure(balance), 0);

/** One bar, with a stretch for each budget. Its colour tells how the chain stands as a whole. */
function ChainBar({ chain }: { chain: LimitBalance[] }): ReactNode {
  const colour = colourOf(shareOf(sum(chain, takenOf), sum(chain, sizeOf)));
  const sized = chain.filter((balance) => sizeOf(balance) > 0);
  return (
    <div aria-hidden className="flex h-1.5 gap-0.5 overflow-hidden rounded-full">
      {(sized.length > 0 ? sized : chain).map((balance) => (
        <div key={balance.name} className="min-w-1 bg-line" style={{ flex: sizeOf(balance) || 1 }}>
          <div
            className={`h-full transition-[width] ${colour}`}
            style={{
              width: `${Math.max(0, shareOf(takenOf(balance), balance.quota ?? 0)) * 100}%`,
            }}
          />
        </div>
      ))}
    </div>
  );
}

/** What is used and left of one limit, or of a chain's budgets together. */
export function BalanceFigures({ chain }: { chain: LimitBalance[] }): ReactNode {
  const { kind } = chain[0]!;
  const meter = figuresMeterOf(chain[0]!);
  const hasCeiling = chain.every(({ quota }) => quota !== null);
  return (
    <div className="space-y-1.5 tabular-nums">
      <p>
        <span className="font-medium">
          {(hasCeiling ? formatRoundedAmount : describeAmount)(sum(chain, usedOf), meter)}
        </span>
        <span className="text-muted">
          {' '}
          {hasCeiling && `of ${describeAmount(sum(chain, sizeOf), meter)} `}
          {kind === 'concurrency' ? 'open' : 'used'}
        </span>
      </p>
      {hasCeiling && <ChainBar chain={chain} />}
      {chain.map((balance) => (
        <p key={balance.name} className="text-xs text-muted">
          {chain.length > 1 && <span className="font-medium text-ink">{balance.name}: </span>}
          {notesOf(balance)}
        </p>
      ))}
    </div>
  );
}
