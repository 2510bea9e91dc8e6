import {
  Ban,
  BookOpen,
  Building2,
  ChartColumn,
  Gauge,
  KeyRound,
  Layers,
  ListChecks,
  type LucideIcon,
  ScrollText,
  Tags,
  Ticket,
  Users,
  Webhook,
} from 'lucide-react';
import Link from 'next/link';
import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { hrefOf, useUrlState } from '../filters/url-state';
import { useCarriedView } from '../filters/view.hook';
import { useOperator } from '../session/operator.context';

type Entry = [label: string, path: string, icon: LucideIcon, isPlatforms?: boolean];

const DAILY: Entry[] = [
  ['Overview', '/', Gauge],
  ['Tenants', '/tenants/', Building2],
  ['Keys', '/keys/', KeyRound],
  ['Plans', '/plans/', Layers],
  ['Prices', '/price-lists/', Tags, true],
  ['Reports', '/reports/', ChartColumn],
  ['Call log', '/calls/', ListChecks],
  ['Refusals', '/refusals/', Ban],
];
const ADMINISTRATION: Entry[] = [
  ['Access tokens', '/access-tokens/', Ticket],
  ['Operators', '/operators/', Users],
  ['Webhooks', '/webhooks/', Webhook],
  ['Audit log', '/audit/', ScrollText],
];

/** Pages that tell of the same calls, and so hand each other their view. */
const OF_CALLS = ['/', '/reports/', '/calls/', '/refusals/'];

const ENTRY_CLASSES =
  'flex h-8 items-center gap-2.5 rounded-md px-2.5 text-[13px] font-medium text-muted hover:text-ink aria-[current]:bg-wash aria-[current]:text-ink max-lg:h-10';

export function Navigation({ onNavigate }: { onNavigate: () => void }): ReactNode {
  const pathname = usePathname();
  const [{ tenantId }] = useUrlState();
  const { times, labels } = useCarriedView();
  const { seesAllTenants } = useOperator();

  const linkTo = ([label, path, Icon, isPlatforms]: Entry): ReactNode => {
    if (isPlatforms && !seesAllTenants) return null;
    const current = path === '/' ? pathname === path : pathname.startsWith(path);
    const sharesView = !current && OF_CALLS.includes(pathname) && OF_CALLS.includes(path);
    const view = sharesView ? { ...times, ...labels } : {};
    return (
      <Link
        key={path}
        href={hrefOf(path, path === '/tenants/' ? {} : { tenantId, ...view })}
        aria-current={current ? 'page' : undefined}
        onClick={onNavigate}
        className={ENTRY_CLASSES}
      >
        <Icon className={`size-4 ${current ? 'text-accent' : ''}`} />
        {label}
      </Link>
    );
  };

  return (
    <nav aria-label="Main" className="flex flex-1 flex-col gap-0.5">
      {DAILY.map(linkTo)}
      <hr className="mx-2.5 my-2.5" />
      {ADMINISTRATION.map(linkTo)}
      <a href="/docs" target="_blank" className={`mt-auto ${ENTRY_CLASSES}`}>
        <BookOpen className="size-4" />
        API reference
      </a>
    </nav>
  );
}
