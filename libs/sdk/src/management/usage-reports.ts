import type { CallOptions } from '../options';
import type { Transport } from '../transport/transport';
import type * as Api from '../types';

export class UsageReports {
  constructor(private readonly transport: Transport) {}

  get(query?: Api.UsageQuery, options?: CallOptions): Promise<Api.Usage> {
    return this.transport.get('/v1/usage', query, options);
  }

  csv(query?: Api.UsageQuery, options?: CallOptions): Promise<string> {
    return this.transport.get('/v1/usage', { ...query, format: 'csv' }, options);
  }

  /** Refusals counted by limit and plan version. */
  refusals(filter?: Api.UsageFilter, options?: CallOptions): Promise<{ items: Api.Refusal[] }> {
    return this.transport.get('/v1/usage/refusals', filter, options);
  }

  /** The budgets nearest their end. */
  budgets(query?: Api.BudgetQuery, options?: CallOptions): Promise<{ items: Api.BudgetOutlook[] }> {
    return this.transport.get('/v1/budgets', query, options);
  }
}
