import type { LabelNameUse, Labels } from '@weir/contracts';
import { Tag, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { Button, FormDialog, SelectField, TextField, useDialogs, useFields } from '../ui';
import { useUrlState } from './url-state';

const PREFIX = 'label.';

export type LabelParameters = Record<`label.${string}`, string>;

/** Labels as the URL and the API's queries have them. */
export function labelParameters(labels: Labels = {}): LabelParameters {
  return Object.fromEntries(Object.entries(labels).map(([name, value]) => [PREFIX + name, value]));
}

export function labelsIn(parameters: object): Labels {
  return Object.fromEntries(
    Object.entries(parameters)
      .filter(([name, value]) => name.startsWith(PREFIX) && value)
      .map(([name, value]) => [name.slice(PREFIX.length), value]),
  );
}

/** The labels that calls have carried. */
export function useLabelNames(tenantId?: string): LabelNameUse[] {
  return (
    useRead('listLabelNames', { query: { tenantId } }, { refreshMs: 30_000 }).data?.items ?? []
  );
}

function LabelDialog({ names }: { names: string[] }): ReactNode {
  const [, update] = useUrlState();
  const [{ name, value }, bind] = useFields({ name: names[0]!, value: '' }, { disposable: true });
  return (
    <FormDialog
      title="Filter by label"
      description="Shows only the calls with exactly this value."
      submitLabel="Apply"
      run={async () => update(labelParameters({ [name]: value.trim() }))}
    >
      <SelectField label="Label" options={names.map((name) => [name, name])} {...bind('name')} />
      <TextField label="Value" required {...bind('value')} />
    </FormDialog>
  );
}

/** A filter in force, which a click takes off. */
export function FilterChip({ text, onRemove }: { text: string; onRemove: () => void }): ReactNode {
  return (
    <Button icon={X} aria-label={`Remove the filter ${text}`} onClick={onRemove}>
      {text}
    </Button>
  );
}

interface LabelFilterProps {
  tenantId: string | undefined;
  unreported: boolean;
}

/** Shows nothing where calls carry no labels. Only the logs know `unreported` ones. */
export function LabelFilter({ tenantId, unreported }: LabelFilterProps): ReactNode {
  const [state, update] = useUrlState();
  const { open } = useDialogs();
  const names = useLabelNames(tenantId)
    .filter(({ reported }) => reported || unreported)
    .map(({ name }) => name);
  return (
    <>
      {Object.entries(labelsIn(state)).map(([name, value]) => (
        <FilterChip
          key={name}
          text={`${name} ${value}`}
          onRemove={() => update(labelParameters({ [name]: '' }))}
        />
      ))}
      {names.length > 0 && (
        <Button icon={Tag} onClick={() => open(<LabelDialog names={names} />)}>
          Filter by label
        </Button>
      )}
    </>
  );
}
