import type { PortalLimit } from '@weir/contracts';
import { Infinity as Unlimited } from 'lucide-react';
import type { ReactNode } from 'react';
import { useList, useRead } from '../api/api.hooks';
import { formatRelative, formatTime } from '../format/time.format';
import { Badge, Card, Empty, Loaded, QuotaBar, ShowMore, useNow } from '../ui';
import { describeAllowance, describeFigure, describeLabels, titleOf } from './allowance.wording';
import { usePortal } from './portal.context';

const hasFigures = ({ kind, varies }: PortalLimit): boolean => kind === 'budget' && !varies;

function Budget({ limit }: { limit: PortalLimit }): ReactNode {
  const quota = limit.quota ?? 0;
  const { name, meter, rolledOver, remaining, used = 0, held, debt, renewsAt, overflowTo } = limit;
  const { timeZone } = usePortal();
  const now = useNow();
  const notes = [
    describeLabels(limit.labels),
    remaining === null ? 'No limit' : `${describeFigure(used, meter)} used`,
    rolledOver && `${describeFigure(rolledOver, meter)} rolled over`,
    held && `${describeFigure(held, meter)} set aside for calls in progress`,
    debt && `${describeFigure(debt, meter)} over`,
    overflowTo && `Then “${titleOf(overflowTo)}” is used`,
  ];
  return (
    <li className="space-y-1.5 tabular-nums">
      <p className="flex flex-wrap items-center justify-between gap-x-3 text-[13px] font-medium">
        {titleOf(name)}
        {remaining === 0 && quota > 0 && (
          <Badge tone={overflowTo ? 'neutral' : 'danger'}>Used up</Badge>
        )}
      </p>
      <p>
        <span className="text-xl font-semibold tracking-tight">
          {describeFigure(remaining ?? used, meter)}
        </span>
        <span className="text-[13px] text-muted">
          {' '}
          {remaining === null ? 'used' : 'left'}
          {quota > 0 && ` of ${describeFigure(quota, meter)}`}
        </span>
      </p>
      {quota > 0 && <QuotaBar used={quota - remaining!} quota={quota} />}
      <p className="text-xs text-muted">{notes.filter(Boolean).join(' · ')}</p>
      <p className="text-xs text-muted">
        {renewsAt
          ? `Renews ${formatRelative(renewsAt, now)}, on ${formatTime(renewsAt, 'dayTime', timeZone)}`
          : 'Does not renew'}
      </p>
      {limit.expiring?.map((part, index) => (
        <p key={index} className="text-xs text-muted">
          {describeFigure(part.remaining, meter)} will expire on{' '}
          {formatTime(part.expiresAt, 'dateTime', timeZone)}
        </p>
      ))}
    </li>
  );
}

function Allowances({ title, limits }: { title: string; limits: PortalLimit[] }): ReactNode {
  if (limits.length === 0) return null;
  const idOf = ({ owner, name }: PortalLimit): string => `${owner} ${name}`;
  const rules = limits.filter((limit) => !hasFigures(limit));
  return (
    <div className="space-y-3 border-b p-4 wrap-anywhere last:border-b-0">
      <h3 className="text-xs font-medium text-muted">{title}</h3>
      <ul className="grid grid-cols-1 gap-x-8 gap-y-5 sm:grid-cols-2">
        {limits.filter(hasFigures).map((limit) => (
          <Budget key={idOf(limit)} limit={limit} />
        ))}
        {rules.length > 0 && (
          <li className="space-y-2 text-[13px]">
            {rules.map((limit) => (
              <p key={idOf(limit)}>
                <span className="block font-medium">{titleOf(limit.name)}</span>
                <span className="text-muted">{describeAllowance(limit)}</span>
              </p>
            ))}
          </li>
        )}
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
        {({ limits }) => (
          <>
            <Allowances title="Shared by all your keys" limits={limits} />
            <Loaded query={keys} rows={1}>
              {(items) =>
                items.map(({ id, name, limits }) => (
                  <Allowances key={id} title={`Key: ${name}`} limits={limits} />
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
