import type { FieldError } from '@weir/contracts';
import { isUtf8 } from 'node:buffer';
import { isRead, lacksUnkeyDeletions, MAX_COLUMNS, type SourceRow, withHeaders } from './columns';
import { readCsvRows } from './csv-rows';
import { CellFault, FileFault, MAX_FAULTS, rowError } from './faults';
import { refuseTooManyValues } from './file-size';
import { readJsonRows } from './json-rows';
import { type ImportedKey, readKey } from './key-row';

const MAX_IGNORED_COLUMNS = 50;
const MAX_COLUMN_LENGTH = 24;

export interface KeyFile {
  format: 'csv' | 'json';
  bytes: Uint8Array;
  nowMs: number;
}

export interface KeyFileContents {
  /** Each secret once. */
  keys: ImportedKey[];
  rowCount: number;
  ignoredColumns: string[];
  /** What may be missing from the file, as sentences. */
  warnings: string[];
  /** If there is any, the rest is incomplete. */
  errors: FieldError[];
}

/** A reason to stop reading that is already among the errors. */
class EnoughErrors extends Error {}

function textOf(bytes: Uint8Array): string {
  if (!isUtf8(bytes)) throw new FileFault('The file is not UTF-8 text. Save it as "CSV UTF-8"');
  refuseTooManyValues(bytes);
  const text = new TextDecoder().decode(bytes);
  if (text.trim() === '') throw new FileFault('The file is empty');
  return text;
}

function detailsOf({ name, status, expiresAt, scopes, metadata }: ImportedKey): string {
  return JSON.stringify([name, status, expiresAt, scopes, metadata]);
}

export function readKeyFile({ format, bytes, nowMs }: KeyFile): KeyFileContents {
  const keys = new Map<string, ImportedKey>();
  const columns = new Set<string>();
  const warnings: string[] = [];
  const errors: FieldError[] = [];
  let rowCount = 0;

  const take = (source: SourceRow): void => {
    const { row, headers, cells } = source;
    rowCount++;
    for (const column of cells.keys()) {
      if (column && columns.size < MAX_COLUMNS) columns.add(column);
    }
    try {
      const key = readKey(source, nowMs);
      const earlier = keys.get(key.sha256);
      if (!earlier) keys.set(key.sha256, key);
      else if (detailsOf(key) !== detailsOf(earlier)) {
        throw new CellFault('key', `row ${earlier.row} has the same key with other details`);
      }
    } catch (error) {
      if (!(error instanceof CellFault)) throw error;
      const cause = withHeaders(error.message, headers);
      if (errors.push(rowError(row, error.column, cause)) === MAX_FAULTS) {
        throw new EnoughErrors();
      }
    }
  };

  try {
    if (format === 'csv') readCsvRows(textOf(bytes), take);
    else readJsonRows(textOf(bytes), take, (warning) => warnings.push(warning));
  } catch (error) {
    if (error instanceof FileFault) errors.push({ path: error.path, message: error.message });
    else if (!(error instanceof EnoughErrors)) throw error;
  }
  if (lacksUnkeyDeletions(columns)) {
    warnings.push(
      'The file looks like Unkey\'s but has no "deleted_at_m", so keys deleted there would work again.',
    );
  }
  const ignored = [...columns].filter((column) => !isRead(column)).slice(0, MAX_IGNORED_COLUMNS);
  return {
    keys: [...keys.values()],
    rowCount,
    ignoredColumns: ignored.map((column) => column.slice(0, MAX_COLUMN_LENGTH)),
    warnings,
    errors,
  };
}
