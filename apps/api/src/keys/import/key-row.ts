import { createKeySchema, type Key, type Metadata } from '@weir/contracts';
import { type Cells, filled } from './cells';
import { COLUMNS, type SourceRow } from './columns';
import { CellFault } from './faults';
import { isObject } from './json-rows';
import { readSecret } from './secret-cells';
import { readExpiry, readStatus } from './validity-cells';

export interface ImportedKey {
  row: number;
  name: string;
  sha256: string;
  hint: string;
  status: Key['status'];
  expiresAt: string | null;
  scopes: string[];
  metadata: Metadata;
}

const describedSchema = createKeySchema.pick({ name: true, scopes: true, metadata: true });

/** Kong has no name but the key's consumer, which is an object. */
function readName(cells: Cells): unknown {
  const value = filled(cells, COLUMNS.name)[0]?.[1];
  if (value === undefined) throw new CellFault('name', 'it has no name');
  if (isObject(value)) return value.username ?? value.custom_id ?? value.id;
  return typeof value === 'number' ? String(value) : value;
}

/** A CSV cell can hold a list or an object only as JSON text. */
function parsed(column: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new CellFault(column, `"${column}" is not valid JSON`);
  }
}

function readScopes(cells: Cells): unknown {
  const value = filled(cells, COLUMNS.scopes)[0]?.[1];
  if (typeof value !== 'string') return value;
  return value.startsWith('[') ? parsed('scopes', value) : value.split(/[\s,;]+/).filter(Boolean);
}

function readMetadata(cells: Cells): unknown {
  const value = filled(cells, COLUMNS.metadata)[0]?.[1] ?? {};
  const metadata = typeof value === 'string' ? parsed('metadata', value) : value;
  if (!isObject(metadata)) return metadata;
  return { ...Object.fromEntries(filled(cells, COLUMNS.notes)), ...metadata };
}

/** Throws a `CellFault` for the first value that cannot be read. */
export function readKey({ row, cells }: SourceRow, nowMs: number): ImportedKey {
  const [perImport] = filled(cells, COLUMNS.perImport)[0] ?? [];
  if (perImport) {
    throw new CellFault(
      perImport,
      `"${perImport}" cannot be set by row; remove it, and give the import a tenant and a plan`,
    );
  }
  const { sha256, hint } = readSecret(cells);
  const { data, error } = describedSchema.safeParse({
    name: readName(cells),
    scopes: readScopes(cells),
    metadata: readMetadata(cells),
  });
  if (error) {
    const { path, message } = error.issues[0]!;
    throw new CellFault(String(path[0]), `${String(path[0])}: ${message}`);
  }
  return {
    row,
    sha256,
    hint,
    name: data.name,
    status: readStatus(cells),
    expiresAt: readExpiry(cells, nowMs),
    scopes: data.scopes ?? [],
    metadata: data.metadata ?? {},
  };
}
