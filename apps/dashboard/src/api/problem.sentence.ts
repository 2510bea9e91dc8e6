import type { FieldError, Problem, ProblemCode } from '@weir/contracts';

/** What the forms call the fields whose names in the API do not say it. */
const FIELD_WORDS: Record<string, string> = {
  trialOf: 'dry run',
  overflowTo: 'once it is spent',
  alertAt: 'warn at',
  per: 'for each',
  when: 'only when',
  whenUnnamed: 'calls that do not name the meter',
  expiresAt: 'expires',
  limitName: 'limit',
  keylessTenantId: 'tenant of calls with no key',
  callLogDays: 'call log',
  url: 'URL',
};

/** For the problems whose own detail speaks to a program. */
const SENTENCES: Partial<Record<ProblemCode, string>> = {
  unauthorized: 'Your session had ended, so this was not done. Once signed in, try again.',
  cross_site_request: 'This page is not at the address that Weir knows as its own. Open it there.',
  version_conflict: 'Someone else has just changed this. Look at what they did, then save again.',
  idempotency_conflict:
    'Your earlier attempt was saved after all, as it was then. Nothing more was done now. Close this to see it.',
  body_too_large: 'That is too much to send at once. Split it, or shorten it.',
  unsupported_media_type: 'Weir cannot read that kind of file.',
  internal_error: "Something went wrong in Weir. The server's log has the reason.",
};

function wordsFor(field: string): string {
  if (Object.hasOwn(FIELD_WORDS, field)) return FIELD_WORDS[field]!;
  return field
    .replace(/(?<=[tT]enant|[pP]lan|key|List)Id$|(?<=[a-z])Ms$/, '')
    .replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

/** "limits.0.intervalMs" reads "Limit 1, interval", and "tenantId" reads "Tenant". */
export function describePath(path: string): string {
  const words = path
    .replace(/s?\.(\d+)(?=\.|$)/g, (_, index: string) => ` ${Number(index) + 1}`)
    .split('.')
    .map(wordsFor)
    .join(', ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Fields whose names are also ordinary words, where a message names them. */
const PLAIN_FIELDS = '(?<=same |Needs |without |labels in )(?:per|when|unless)\\b';
const API_FIELDS = [...Object.keys(FIELD_WORDS), 'externalId', 'tenantId', 'planId', 'intervalMs'];
/** Users' own names come in quotes, and are matched so as to be left alone. */
const FIELD_IN_MESSAGE = new RegExp(
  `"[^"]*"|${PLAIN_FIELDS}|\\b(?:${API_FIELDS.filter((name) => /[A-Z]/.test(name)).join('|')})\\b`,
  'g',
);

/** A field's error, with any field that it names called what the form calls it. */
export function inFormsWords({ path, message }: FieldError): FieldError {
  // An error about a file's row names the file's own columns.
  if (path.startsWith('rows')) return { path, message };
  const reword = (found: string): string =>
    found.startsWith('"') ? found : `“${describePath(found)}”`;
  return { path, message: message.replace(FIELD_IN_MESSAGE, reword) };
}

/** For an error that is told away from its field. Some say by themselves what they are about. */
export function describeFault({ path, message }: FieldError): string {
  const namesItself = path === '' || path.startsWith('rows') || message.startsWith('"');
  return namesItself ? message : `${describePath(path)}: ${message}`;
}

export function describeProblem({ code, detail }: Problem): string {
  return SENTENCES[code as ProblemCode] ?? detail;
}
