import type { CallOptions } from '../options';
import type { Transport } from '../transport/transport';
import type * as Api from '../types';
import { paginate } from './collection';
import { parametersOf } from './label-parameters';

export class UsageReports {
  constructor(private readonly transport: Transport) {}

  get(query?: Api.UsageQuery, options?: CallOptions): Promise<Api.Usage> {
    return this.transport.get('/v1/usage', parametersOf(query), options);
  }

  csv(query?: Api.UsageQuery & Api.CsvOptions, options?: CallOptions): Promise<string> {
    return this.transport.get('/v1/usage', { ...parametersOf(query), format: 'csv' }, options);
  }

  /** Refusals counted by limit and plan version. */
  refusals(filter?: Api.UsageFilter, options?: CallOptions): Promise<Api.Refusals> {
    return this.transport.get('/v1/usage/refusals', parametersOf(filter), options);
  }

  /** The names of the labels that calls have carried. */
  labels(
    query?: { tenantId?: string },
    options?: CallOptions,
  ): Promise<{ items: Api.LabelNameUse[] }> {
    return this.transport.get('/v1/usage/labels', query, options);
  }

  /** The budgets nearest their end. */
  budgets(query?: Api.BudgetQuery, options?: CallOptions): Promise<{ items: Api.BudgetOutlook[] }> {
    return this.transport.get('/v1/budgets', query, options);
  }
}

/** The refusal log, newest first. */
export class RefusedCalls {
  constructor(private readonly transport: Transport) {}

  /** Every match, for `for await`. */
  list(query?: Api.RefusalLogQuery, options?: CallOptions): AsyncIterableIterator<Api.RefusedCall> {
    return paginate(this.transport, '/v1/refusals', parametersOf(query), options);
  }

  /** One page, the cursor of the next, and whether items were dropped. */
  page(query?: Api.RefusalLogQuery, options?: CallOptions): Promise<Api.RefusalLog> {
    return this.transport.get('/v1/refusals', parametersOf(query), options);
  }
}

/** The allowed calls of tenants with `callLogDays`, newest first. */
export class CallLog {
  constructor(private readonly transport: Transport) {}

  /** Every match, for `for await`. */
  list(query?: Api.CallLogQuery, options?: CallOptions): AsyncIterableIterator<Api.LoggedCall> {
    return paginate(this.transport, '/v1/call-log', parametersOf(query), options);
  }

  page(query?: Api.CallLogQuery, options?: CallOptions): Promise<Api.Page<Api.LoggedCall>> {
    return this.transport.get('/v1/call-log', parametersOf(query), options);
  }

  /** Every match, oldest first. */
  csv(filter?: Api.CallLogFilter, options?: CallOptions): Promise<string> {
    return this.transport.get('/v1/call-log', { ...parametersOf(filter), format: 'csv' }, options);
  }
}
