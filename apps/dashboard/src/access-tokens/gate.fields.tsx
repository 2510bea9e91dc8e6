import type { GateSettings } from '@weir/contracts';
import type { ReactNode } from 'react';
import { ResourceField } from '../filters/resource.picker';
import { readAmount } from '../format/amount.field';
import { type Bind, FieldRow, MoreFields, SelectField, TextField } from '../ui';
import { readJsonObject } from '../ui/json.field';

export const NO_GATE_SETTINGS = {
  cost: '',
  scope: '',
  maxWaitMs: '',
  refusalStatus: '429',
  labels: '',
  keylessTenantId: '',
};
type GateValues = typeof NO_GATE_SETTINGS;

const LABELS_EXAMPLE = '{"ip": "X-Real-IP", "path": "X-Forwarded-Uri"}';

function readCost(text: string): GateSettings['cost'] {
  if (text.startsWith('{')) return readJsonObject(text, 'gate.cost') as Record<string, number>;
  return readAmount(text, 'permits', 'gate.cost');
}

export function readGate(values: GateValues): GateSettings | null {
  const { cost, scope, maxWaitMs, refusalStatus, labels, keylessTenantId } = values;
  const gate: GateSettings = {};
  if (cost.trim()) gate.cost = readCost(cost.trim());
  if (scope.trim()) gate.scope = scope.trim();
  if (maxWaitMs) gate.maxWaitMs = readAmount(maxWaitMs, 'permits', 'gate.maxWaitMs');
  if (refusalStatus === '403') gate.refusalStatus = 403;
  if (labels.trim()) gate.labels = readJsonObject(labels, 'gate.labels') as Record<string, string>;
  if (keylessTenantId) gate.keylessTenantId = keylessTenantId;
  return Object.keys(gate).length > 0 ? gate : null;
}

/** What the gate asks for on each request that is made with an access token. */
export function GateFields({ bind }: { bind: Bind<GateValues> }): ReactNode {
  return (
    <MoreFields label="Gateway settings">
      <FieldRow>
        <TextField
          label="Cost of a request"
          placeholder="1"
          hint='A number, or {"credits": 5}.'
          {...bind('cost')}
          name="gate.cost"
        />
        <TextField label="Required scope" {...bind('scope')} name="gate.scope" />
      </FieldRow>
      <FieldRow>
        <TextField
          label="Queue for up to (ms)"
          type="number"
          min={0}
          placeholder="0"
          {...bind('maxWaitMs')}
          name="gate.maxWaitMs"
        />
        <SelectField
          label="Status of a refusal"
          options={[
            ['429', '429'],
            ['403', '403'],
          ]}
          {...bind('refusalStatus')}
        />
      </FieldRow>
      <TextField
        label="Labels from headers"
        hint={`The gateway snippets set these two, so that a client cannot: ${LABELS_EXAMPLE}`}
        {...bind('labels')}
        name="gate.labels"
      />
      <ResourceField
        type="tenant"
        label="Requests with no key count for"
        noneLabel="Nobody: refuse them"
        {...bind('keylessTenantId')}
        name="gate.keylessTenantId"
      />
    </MoreFields>
  );
}
