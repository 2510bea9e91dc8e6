import { type FieldError, MAX_IMPORT_ROWS } from '@weir/contracts';
import { isUtf8 } from 'node:buffer';
import { isRead, type SourceRow } from './columns';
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
  const ignored = new Set<string>();
  const errors: FieldError[] = [];
  let rowCount = 0;

  const take = ({ row, cells }: SourceRow): void => {
    if (++rowCount > MAX_IMPORT_ROWS) {
      throw new FileFault(`The file has more than ${MAX_IMPORT_ROWS} keys. Split it`);
    }
    for (const column of cells.keys()) {
      if (column && !isRead(column) && ignored.size < MAX_IGNORED_COLUMNS) {
        ignored.add(column.slice(0, MAX_COLUMN_LENGTH));
      }
    }
    try {
      const key = readKey({ row, cells }, nowMs);
      const earlier = keys.get(key.sha256);
      if (!earlier) keys.set(key.sha256, key);
      else if (detailsOf(key) !== detailsOf(earlier)) {
        throw new CellFault('key', `row ${earlier.row} has the same key with other details`);
      }
    } catch (error) {
      if (!(error instanceof CellFault)) throw error;
      if (errors.push(rowError(row, error.column, error.message)) === MAX_FAULTS) {
        throw new EnoughErrors();
      }
    }
  };

  try {
    (format === 'csv' ? readCsvRows : readJsonRows)(textOf(bytes), take);
  } catch (error) {
    if (error instanceof FileFault) errors.push({ path: error.path, message: error.message });
    else if (!(error instanceof EnoughErrors)) throw error;
  }
  return {
    keys: [...keys.values()],
    rowCount,
    ignoredColumns: [...ignored],
    errors,
  };
}
