import { type Limit, MAX_LIMITS, type Period } from '@weir/contracts';
import { Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  Badge,
  type Bind,
  type Binding,
  Button,
  Checkbox,
  MoreFields,
  SelectField,
  TextField,
  Toolbar,
} from '../ui';
import { BudgetFields } from './budget.fields';
import { parseDrafts } from './draft.parser';
import { FiguresFields } from './figures.fields';
import { type LimitDraft, newDraft } from './limit.draft';
import { describeLimit, PERIOD_PHRASES } from './limit.sentence';
import { ScopeFields } from './scope.fields';
import { originalOf } from './trial';

const KINDS: Record<Limit['kind'], string> = {
  bucket: 'Rate limit',
  budget: 'Budget',
  concurrency: 'Concurrency limit',
};
const PERIODS = Object.entries({ ...PERIOD_PHRASES, lifetime: 'prepaid, no reset' }) as [
  Period,
  string,
][];

interface LimitFieldsProps {
  draft: LimitDraft;
  path: string;
  /** The other budgets in the form. */
  budgets: LimitDraft[];
  /** The name of the limit that this is a dry run of. */
  dryRunOf?: string;
  inherits: boolean;
  onChange: (draft: LimitDraft) => void;
  onRemove: () => void;
}

function LimitFields({
  draft,
  path,
  budgets,
  dryRunOf,
  inherits,
  onChange,
  onRemove,
}: LimitFieldsProps): ReactNode {
  const bind: Bind<LimitDraft> = (field) => ({
    name: `${path}.${field}`,
    value: draft[field],
    onChange: (value) => onChange({ ...draft, [field]: value }),
  });
  const label = KINDS[draft.kind];
  const limit = parseDrafts([draft]).limits?.[0];
  const source = budgets.find(({ overflowTo }) => overflowTo === draft.name.trim());

  return (
    <fieldset aria-label={`${label} ${draft.name}`} className="min-w-0 rounded-lg border">
      <div className="flex items-center gap-2 rounded-t-lg border-b bg-page py-1 pr-1 pl-3 text-[13px]">
        <p className="min-w-0 flex-1 wrap-anywhere">
          <span className="mr-1 font-semibold">{label}</span>{' '}
          <span className="text-muted">
            {source && `After ${source.name}: `}
            {limit && describeLimit(limit)}
          </span>
        </p>
        {draft.mode === 'shadow' && <Badge>{draft.trialOf ? 'Dry run' : 'Shadow'}</Badge>}
        <Button
          variant="quiet"
          icon={Trash2}
          aria-label={`Remove ${draft.name}`}
          onClick={onRemove}
        />
      </div>
      <div className="space-y-3 p-3">
        <div className="grid grid-cols-2 gap-3 sm:grid-cols-4">
          <TextField label="Limit name" required {...bind('name')} />
          <FiguresFields
            limit={draft}
            figures={draft}
            path={path}
            onChange={(change) => onChange({ ...draft, ...change })}
          />
          {draft.kind === 'budget' && (
            <SelectField label="Period" options={PERIODS} {...bind('period')} />
          )}
        </div>
        <MoreFields
          label={
            draft.kind === 'budget' ? 'Meter, labels, overflow and mode' : 'Meter, labels and mode'
          }
        >
          <TextField
            label="Meter"
            required
            hint="What it counts: permits (one a call), or your own, such as tokens. With microUsd, microEur and the like, amounts are money."
            {...bind('meter')}
          />
          <ScopeFields draft={draft} bind={bind} />
          {draft.kind === 'budget' && (
            <BudgetFields
              draft={draft}
              bind={bind}
              targets={budgets.map(({ name }) => name.trim())}
              inherits={inherits}
            />
          )}
          {dryRunOf ? (
            <p className="text-[13px] text-muted">
              A dry run of {dryRunOf}, which refuses nothing.{' '}
              {inherits
                ? `To enforce it, give ${dryRunOf} these figures and remove this.`
                : `Enforce, at the top of the plan, puts it in the place of ${dryRunOf}.`}
            </p>
          ) : (
            <Checkbox
              label="Shadow"
              hint="Refuses nothing, and reports what it would have refused."
              value={draft.mode === 'shadow'}
              onChange={(shadow) => onChange({ ...draft, mode: shadow ? 'shadow' : 'enforce' })}
            />
          )}
          <Checkbox
            label="Skip calls that do not name the meter"
            hint="Otherwise they too are refused once nothing is left."
            value={draft.whenUnnamed === 'skip'}
            onChange={(skip) => onChange({ ...draft, whenUnnamed: skip ? 'skip' : 'require' })}
          />
        </MoreFields>
      </div>
    </fieldset>
  );
}

export function LimitsEditor({
  value: drafts,
  onChange,
  hint,
  isPlan = false,
}: Binding<LimitDraft[]> & { hint: string; isPlan?: boolean }): ReactNode {
  const budgets = drafts.filter(({ kind, trialOf }) => kind === 'budget' && !trialOf);
  return (
    <div className="space-y-3">
      <div>
        <p className="text-[13px] font-medium">Limits</p>
        <p className="text-xs text-muted">{hint}</p>
      </div>
      {drafts.map((draft, index) => (
        <LimitFields
          key={draft.id}
          draft={draft}
          path={`limits.${index}`}
          budgets={budgets.filter((other) => other !== draft)}
          dryRunOf={draft.trialOf ?? originalOf(draft, drafts)?.name}
          inherits={!isPlan}
          onChange={(changed) => onChange(drafts.with(index, changed))}
          onRemove={() => onChange(drafts.toSpliced(index, 1))}
        />
      ))}
      <Toolbar>
        {Object.entries(KINDS).map(([kind, label]) => (
          <Button
            key={kind}
            icon={Plus}
            aria-label={`Add a ${label.toLowerCase()}`}
            disabled={drafts.length >= MAX_LIMITS}
            onClick={() => onChange([...drafts, newDraft(kind as Limit['kind'], drafts)])}
          >
            {label}
          </Button>
        ))}
      </Toolbar>
    </div>
  );
}
