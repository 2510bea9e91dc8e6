'use client';

import type { Plan } from '@weir/contracts';
import { Copy, ListChecks, ShieldCheck, Tags, Trash2 } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { useRead } from '../api/api.hooks';
import { AllowedScopesDialog, describeAllowedScopes } from '../edits/allowed-scopes.dialog';
import { CallLogDialog } from '../edits/call-log.dialog';
import { ViewFilters } from '../filters/view.filters';
import { useView } from '../filters/view.hook';
import { hrefOf } from '../filters/url-state';
import { countOf } from '../format/number.format';
import { LimitList } from '../limits/limit.list';
import { detailHref } from '../search/resource.link';
import { ChoosePriceListDialog } from '../prices/price-list.dialogs';
import { PriceListLink } from '../prices/price-list.link';
import { useOperator } from '../session/operator.context';
import { DetailFrame } from '../shell/detail.frame';
import { ManagedNotice } from '../shell/managed.notice';
import {
  Badge,
  Button,
  Card,
  FormDialog,
  Menu,
  Notice,
  PageHeader,
  TextField,
  useDialogs,
  useFields,
} from '../ui';
import { usePlanEdits } from '../usage/edits.hook';
import { TrafficCard } from '../usage/traffic.card';
import { PlanEditor } from './plan.editor';
import { ShadowNotices } from './shadow.notices';
import { VersionsCard } from './versions.card';

/** A tenant does not read the patterns of a shared plan, so it can neither copy nor try them. */
function hasWithheldPatterns({ limits }: Plan): boolean {
  return limits
    .flatMap(({ when = {}, unless = {} }) => [...Object.values(when), ...Object.values(unless)])
    .some((patterns) => patterns.length === 0);
}

function DuplicateDialog({ plan }: { plan: Plan }): ReactNode {
  const { operator, isPlatformAdmin } = useOperator();
  const tenantId = operator.tenantId ?? plan.tenantId;
  const { allowedScopes, priceListId }: Partial<Plan> = isPlatformAdmin ? plan : {};
  const [{ name }, bind] = useFields({ name: `Copy of ${plan.name}` });
  return (
    <FormDialog
      title={`Duplicate ${plan.name}`}
      description="A new plan with the same limits, and no keys."
      submitLabel="Create plan"
      done="Plan created"
      run={() =>
        call('createPlan', {
          body: { name, tenantId, limits: plan.limits, allowedScopes, priceListId },
        })
      }
      goTo={({ id }) => detailHref('plan', id)}
    >
      <TextField label="Name" required {...bind('name')} />
    </FormDialog>
  );
}

function DeleteDialog({ plan: { id, name } }: { plan: Plan }): ReactNode {
  return (
    <FormDialog
      title={`Delete ${name}?`}
      description="The plan and its versions are gone for good. Move its keys and tenants to another plan first."
      submitLabel="Delete plan"
      destructive
      done="Plan deleted"
      run={() => call('deletePlan', { id })}
      goTo={() => '/plans/'}
    />
  );
}

function Reach({ plan: { id, tenantId, keyCount, tenantCount } }: { plan: Plan }): ReactNode {
  const owner = useRead('getTenant', tenantId ? { id: tenantId } : null).data;
  return (
    <>
      {tenantId ? `Private to ${owner?.name ?? 'one tenant'}` : 'Shared'}, and used by{' '}
      <Link className="link text-ink underline" href={hrefOf('/keys/', { planId: id })}>
        {countOf(keyCount, 'key')}
      </Link>{' '}
      and{' '}
      <Link className="link text-ink underline" href={hrefOf('/tenants/', { planId: id })}>
        {countOf(tenantCount, 'tenant')}
      </Link>
      . <code className="text-xs select-all">{id}</code>
    </>
  );
}

function PlanDetail({ plan }: { plan: Plan }): ReactNode {
  const { open } = useDialogs();
  const { isAdmin, isPlatformAdmin } = useOperator();
  // The plan that a tenant itself is on is its ceiling, which its own admins cannot raise.
  const mayEdit = isPlatformAdmin || (isAdmin && plan.tenantId !== null && plan.tenantCount === 0);
  const view = useView({ usualRange: '24h', of: { underPlanId: plan.id } });
  const edits = usePlanEdits(plan.id);
  const history = (
    <>
      <TrafficCard
        title="Traffic"
        actions={<ViewFilters view={view} />}
        view={view}
        edits={edits}
      />
      <VersionsCard plan={plan} mayEdit={mayEdit} />
    </>
  );
  return (
    <>
      <PageHeader
        title={plan.name}
        parent={{ label: 'Plans', href: '/plans/' }}
        badge={<Badge>Version {plan.version}</Badge>}
        description={<Reach plan={plan} />}
      >
        {isAdmin && !hasWithheldPatterns(plan) && (
          <Button icon={Copy} onClick={() => open(<DuplicateDialog plan={plan} />)}>
            Duplicate
          </Button>
        )}
        <Menu
          label="More actions"
          variant="plain"
          items={[
            isPlatformAdmin && {
              label: 'Allowed scopes',
              icon: ShieldCheck,
              onSelect: () => open(<AllowedScopesDialog kind="plan" of={plan} />),
            },
            isPlatformAdmin && {
              label: 'Price list',
              icon: Tags,
              onSelect: () => open(<ChoosePriceListDialog kind="plan" of={plan} />),
            },
            isPlatformAdmin && {
              label: 'Call log',
              icon: ListChecks,
              onSelect: () => open(<CallLogDialog kind="plan" of={plan} />),
            },
            mayEdit && {
              label: 'Delete',
              icon: Trash2,
              destructive: true,
              onSelect: () => open(<DeleteDialog plan={plan} />),
            },
          ]}
        />
      </PageHeader>
      <ManagedNotice by={plan.managedBy} />
      {plan.allowedScopes && (
        <Notice>
          Allowed scopes for tenants on this plan: {describeAllowedScopes(plan.allowedScopes)}
        </Notice>
      )}
      {plan.priceListId && (
        <Notice>
          Price list for tenants on this plan: <PriceListLink id={plan.priceListId} />
        </Notice>
      )}
      <ShadowNotices plan={plan} mayEdit={mayEdit} />
      {hasWithheldPatterns(plan) ? (
        <>
          <Card title="Limits" description="Only the platform sees which label values they name.">
            <div className="p-4 text-[13px]">
              <LimitList limits={plan.limits} />
            </div>
          </Card>
          {history}
        </>
      ) : (
        <PlanEditor plan={plan} mayEdit={mayEdit}>
          {history}
        </PlanEditor>
      )}
    </>
  );
}

export function PlanPage(): ReactNode {
  return <DetailFrame type="plan">{(plan) => <PlanDetail plan={plan} />}</DetailFrame>;
}
