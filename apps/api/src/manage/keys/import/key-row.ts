import {
  checkInput,
  createKeySchema,
  type Key,
  type Metadata,
  newScopesSchema,
} from '@weir/contracts';
import { agreed, type Cells, filled, parsedJson } from './cells';
import { COLUMNS, type SourceRow } from './columns';
import { CellFault } from './faults';
import { isObject } from './json-rows';
import { readScopes } from './scope-cells';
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

const describedSchema = createKeySchema
  .pick({ name: true, metadata: true })
  .extend({ scopes: newScopesSchema.nullish() });

/** Kong has no name but the key's consumer, which is an object. */
function readName(cells: Cells): unknown {
  const value = filled(cells, COLUMNS.name)[0]?.[1];
  const name = isObject(value) ? (value.username ?? value.custom_id ?? value.id) : value;
  return typeof name === 'number' ? String(name) : name;
}

function readMetadata(cells: Cells): unknown {
  const metadata = agreed(cells, COLUMNS.metadata, parsedJson) ?? {};
  if (!isObject(metadata)) return metadata;
  if (JSON.stringify(metadata.logging ?? metadata.callback_settings)?.includes('"callback_vars"')) {
    throw new CellFault(
      'metadata',
      `"metadata" holds LiteLLM's logging credentials, which every decision would show; leave it out`,
    );
  }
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
  const { data, errors } = checkInput(describedSchema, {
    name: readName(cells) ?? hint,
    scopes: readScopes(cells),
    metadata: readMetadata(cells),
  });
  if (errors) {
    const { path, message } = errors[0]!;
    throw new CellFault(path.split('.')[0]!, `${path}: ${message}`);
  }
  return {
    row,
    sha256,
    hint,
    name: data.name,
    status: readStatus(cells, nowMs),
    expiresAt: readExpiry(cells, nowMs),
    scopes: data.scopes ?? [],
    metadata: data.metadata ?? {},
  };
}
