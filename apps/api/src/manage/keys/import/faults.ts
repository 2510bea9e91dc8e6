import type { FieldError } from '@weir/contracts';

export const MAX_FAULTS = 20;

/** Why a file cannot be imported. Messages never quote a cell, which may hold a secret. */
export class FileFault extends Error {
  constructor(
    message: string,
    readonly path: string = '',
  ) {
    super(message);
  }
}

/** Why one value of a row cannot be read. */
export class CellFault extends Error {
  constructor(
    readonly column: string,
    message: string,
  ) {
    super(message);
  }
}

export function rowError(row: number, column: string, cause: string): FieldError {
  return { path: ['rows', row, column].filter(Boolean).join('.'), message: `Row ${row}: ${cause}` };
}

export function rowFault(row: number, cause: string): FileFault {
  const { message, path } = rowError(row, '', cause);
  return new FileFault(message, path);
}
