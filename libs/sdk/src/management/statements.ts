import type { CallOptions } from '../options';
import type { CsvOptions, Statement, StatementFilter, StatementQuery } from '../types';
import { Listing } from './collection';

/** By tenant, and each tenant's newest month first. */
export class Statements extends Listing<Statement, StatementQuery> {
  csv(filter?: StatementFilter & CsvOptions, options?: CallOptions): Promise<string> {
    return this.transport.get(this.path, { ...filter, format: 'csv' }, options);
  }
}
