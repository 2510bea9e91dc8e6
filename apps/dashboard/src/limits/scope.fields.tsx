import { Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { LabelRowsField } from '../format/label.rows.field';
import { browserTimeZone } from '../format/time.format';
import { fromTimeInput, toTimeInput } from '../format/time.input';
import { type Bind, type Binding, Button, TextField } from '../ui';
import { FiguresFields } from './figures.fields';
import { type LimitDraft, type OverrideDraft, perNamesOf } from './limit.draft';

const PATTERNS_HINT =
  'Values with commas between. * stands for any text, as in /shops/*/export, and ip takes ranges such as 10.0.0.0/8.';

/** Its value is an instant, so that one with seconds stays as it is until it is edited. */
function UntilField({ name, value, onChange }: Binding<string>): ReactNode {
  return (
    <TextField
      label="Until"
      hint={`In ${browserTimeZone()}. Leave it empty for no end.`}
      type="datetime-local"
      max="9999-12-31T23:59"
      name={name}
      value={value && toTimeInput(value)}
      onChange={(typed) => onChange(typed && fromTimeInput(typed))}
    />
  );
}

function OverridesFields({
  draft,
  name,
  value: overrides = [],
  onChange,
}: Binding<OverrideDraft[] | undefined> & { draft: LimitDraft }): ReactNode {
  const per = perNamesOf(draft);
  const edit = (index: number, change: Partial<OverrideDraft>): void =>
    onChange(overrides.with(index, { ...overrides[index]!, ...change }));

  function add(): void {
    const when = [{ name: per[0]!, value: '' }];
    onChange([...overrides, { when, until: '', size: '', rate: '', perMs: draft.perMs }]);
  }

  return (
    <>
      {overrides.map((override, index) => (
        <fieldset
          key={index}
          aria-label={`Override ${index + 1}`}
          className="relative min-w-0 space-y-3 rounded-lg border bg-page p-3 pt-1.5"
        >
          <LabelRowsField
            label="Override when"
            example={{ name: 'user', value: 'u_7, u_12' }}
            name={`${name}.${index}.when`}
            value={override.when}
            onChange={(when) => edit(index, { when })}
          />
          <div className="grid grid-cols-2 gap-3 sm:grid-cols-3">
            <FiguresFields
              limit={draft}
              figures={override}
              path={`${name}.${index}`}
              onChange={(change) => edit(index, change)}
            />
          </div>
          <UntilField
            name={`${name}.${index}.until`}
            value={override.until}
            onChange={(until) => edit(index, { until })}
          />
          <div className="absolute top-1.5 right-3">
            <Button
              variant="quiet"
              icon={Trash2}
              aria-label={`Remove override ${index + 1}`}
              onClick={() =>
                onChange(overrides.length > 1 ? overrides.toSpliced(index, 1) : undefined)
              }
            />
          </div>
        </fieldset>
      ))}
      {per.length > 0 && (
        <Button icon={Plus} onClick={add}>
          Add an override
        </Button>
      )}
    </>
  );
}

/** Whose balances a limit keeps, and which calls it applies to. */
export function ScopeFields({
  draft,
  bind,
}: {
  draft: LimitDraft;
  bind: Bind<LimitDraft>;
}): ReactNode {
  return (
    <>
      <TextField
        label="For each"
        placeholder="user"
        hint="Up to three labels, such as user or ip. Each value gets a balance of its own."
        {...bind('per')}
      />
      <OverridesFields draft={draft} {...bind('overrides')} />
      <LabelRowsField
        label="Only when"
        hint={PATTERNS_HINT}
        example={{ name: 'model', value: 'large-*' }}
        {...bind('when')}
      />
      <LabelRowsField
        label="Unless"
        hint={PATTERNS_HINT}
        example={{ name: 'team', value: 'ops' }}
        {...bind('unless')}
      />
    </>
  );
}
