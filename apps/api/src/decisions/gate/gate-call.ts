import {
  type CheckRequest,
  type GateSettings,
  type Labels,
  MAX_LABEL_LENGTH,
  normaliseLabel,
} from '@weir/contracts';
import { header, offeredKey } from '@weir/http';
import type { IncomingHttpHeaders } from 'node:http';

function valueIn(headers: IncomingHttpHeaders, headerName: string): string {
  const name = headerName.toLowerCase();
  const sent = header(headers, name) ?? '';
  // Each proxy appends to this list, so only the last entry is not the client's own word.
  const value = name === 'x-forwarded-for' ? sent.slice(sent.lastIndexOf(',') + 1).trim() : sent;
  // Node reads headers as Latin-1, and the same label through the API is UTF-8.
  return Buffer.from(value, 'latin1').toString();
}

function cutToLength(value: string): string {
  return value.length > MAX_LABEL_LENGTH ? [...value].slice(0, MAX_LABEL_LENGTH).join('') : value;
}

/** Normalised before they are cut, or padding a path with `./` would hide it from a limit. */
function labelsIn(headers: IncomingHttpHeaders, headerNames: Record<string, string>): Labels {
  const labels: Labels = {};
  for (const [name, headerName] of Object.entries(headerNames)) {
    const value = valueIn(headers, headerName);
    if (value) labels[name] = cutToLength(normaliseLabel(name, value));
  }
  return labels;
}

/** The check for a gateway's request. A wrong key is checked as one, and never taken as no key. */
export function gateCheck(headers: IncomingHttpHeaders, gate: GateSettings): CheckRequest {
  const { cost, scope, maxWaitMs, keylessTenantId } = gate;
  const labels = gate.labels && labelsIn(headers, gate.labels);
  const key = offeredKey(headers);
  return key === undefined && keylessTenantId !== undefined
    ? { tenantId: keylessTenantId, cost, maxWaitMs, labels }
    : { key: key ?? '', cost, scope, maxWaitMs, labels };
}
