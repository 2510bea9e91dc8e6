const DISABLED =
  'disabled blocked inactive suspended banned locked paused frozen deactivated archived expired';
const REVOKED = 'revoked deleted';

const flags = (words: string): string[] => words.split(' ').flatMap((word) => [word, `is${word}`]);

/** As `revoked_at`, `date_revoked` or Unkey's `deleted_at_m`. */
const times = (words: string): string[] =>
  words
    .split(' ')
    .flatMap((word) => [
      ...['at', 'on', 'date', 'time', 'timestamp', 'atm'].map((ending) => word + ending),
      `date${word}`,
    ]);

/** What Weir reads, and the headers that other systems give it. */
export const COLUMNS = {
  name: ['name', 'keyalias', 'keyname', 'consumer', 'start'],
  key: ['key', 'apikey', 'secret', 'value'],
  sha256: ['sha256', 'hash', 'keyhash', 'sha256hash'],
  scopes: ['scopes'],
  metadata: ['metadata', 'meta'],
  /** Kept in the key's metadata. */
  notes: ['description', 'tags'],
  status: ['status', 'state', 'keystatus', 'keystate'],
  enabled: flags('enabled active valid'),
  disabled: flags(DISABLED),
  revoked: flags(REVOKED),
  disabledAt: times(DISABLED.replace(' expired', '')),
  revokedAt: times(`${REVOKED} revocation deletion`),
  expiresAt: [
    'expiresat',
    'expires',
    'expiry',
    'expiration',
    'expirydate',
    'expirationdate',
    'expireson',
    'expireat',
    'expiredat',
    'expirationtime',
    'validuntil',
    'validto',
    'notafter',
  ],
  ttl: ['ttl'],
  /** Refused rather than ignored: dropping one would drop a limit, or misplace a key. */
  perImport: ['tenantid', 'planid', 'limits'],
} as const;

export const MAX_COLUMNS = 200;

const READ = new Set<string>(Object.values(COLUMNS).flat());
const RESTRICTING = new Set<string>([
  ...COLUMNS.status,
  ...COLUMNS.enabled,
  ...COLUMNS.disabled,
  ...COLUMNS.revoked,
  ...COLUMNS.expiresAt,
]);

/** A row of either format, by column. `row` counts as a spreadsheet or a list does, from 1. */
export interface SourceRow {
  row: number;
  /** As the file spells them. */
  headers: string[];
  cells: Map<string, unknown>;
}

/** The columns that `headers` name, whatever their case, spacing and punctuation. */
export function columnsOf(headers: string[]): string[] {
  const columns = headers.map((header) => header.toLowerCase().replace(/[^\p{L}\p{N}]/gu, ''));
  // "token" is a hash only in LiteLLM's table; elsewhere it could as well be a secret.
  const isLiteLlm = columns.includes('keyalias') || columns.includes('keyname');
  return columns.map((column) => (isLiteLlm && column === 'token' ? 'sha256' : column));
}

/** `message` with each column that it quotes spelled as in the file. */
export function withHeaders(message: string, headers: string[]): string {
  const columns = columnsOf(headers);
  return message.replace(
    /"(\w+)"/g,
    (_, name: string) => `"${headers[columns.indexOf(name)] ?? name}"`,
  );
}

export function isRead(column: string): boolean {
  return READ.has(column);
}

/** Whether a key would be wrongly usable if this column were lost. */
export function restrictsKey(column: string): boolean {
  return RESTRICTING.has(column);
}

/** Unkey marks a deleted key only in `deleted_at_m`, and leaves it enabled. */
export function lacksUnkeyDeletions(columns: Set<string>): boolean {
  const has = (name: string): boolean => columns.has(name);
  const isUnkey = has('hash') && ['start', 'keyauthid', 'workspaceid', 'createdatm'].some(has);
  return isUnkey && !COLUMNS.revokedAt.some(has);
}

export function namesKeys(columns: string[]): boolean {
  const has = (names: readonly string[]): boolean => names.some((name) => columns.includes(name));
  return has(COLUMNS.name) && (has(COLUMNS.key) || has(COLUMNS.sha256));
}

export function repeatedColumn(columns: string[]): string | undefined {
  return columns.find((column, index) => isRead(column) && columns.indexOf(column) < index);
}
