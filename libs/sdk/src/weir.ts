import { DecisionClient } from './decisions/decision-client';
import { type LabelledOptions, Listing } from './management/collection';
import { parametersOf } from './management/label-parameters';
import {
  AccessTokens,
  Keys,
  Operators,
  Plans,
  PriceLists,
  Tenants,
  Webhooks,
} from './management/resources';
import { Statements } from './management/statements';
import { CallLog, RefusedCalls, UsageReports } from './management/usage-reports';
import { type CallOptions, resolveOptions, type WeirOptions } from './options';
import { Transport } from './transport/transport';
import type * as Api from './types';

/** A client of one Weir. Share it across the process, so that its checks are batched. */
export class Weir extends DecisionClient {
  readonly tenants: Tenants;
  readonly plans: Plans;
  readonly priceLists: PriceLists;
  readonly keys: Keys;
  readonly accessTokens: AccessTokens;
  readonly operators: Operators;
  readonly webhooks: Webhooks;
  readonly auditEvents: Listing<Api.AuditEvent, Api.AuditQuery>;
  readonly usage: UsageReports;
  readonly refusals: RefusedCalls;
  readonly callLog: CallLog;
  readonly statements: Statements;
  readonly #transport: Transport;

  constructor(options: WeirOptions = {}) {
    const settings = resolveOptions(options);
    const transport = new Transport(settings);
    super(transport, settings);
    this.#transport = transport;
    this.tenants = new Tenants(transport, '/v1/tenants');
    this.plans = new Plans(transport, '/v1/plans');
    this.priceLists = new PriceLists(transport, '/v1/price-lists');
    this.keys = new Keys(transport, '/v1/keys');
    this.accessTokens = new AccessTokens(transport, '/v1/access-tokens');
    this.operators = new Operators(transport, '/v1/operators');
    this.webhooks = new Webhooks(transport, '/v1/webhooks');
    this.auditEvents = new Listing(transport, '/v1/audit-events');
    this.usage = new UsageReports(transport);
    this.refusals = new RefusedCalls(transport);
    this.callLog = new CallLog(transport);
    this.statements = new Statements(transport, '/v1/statements');
  }

  /** Makes plans and tenants match `config`, all or nothing, and tells what that changed. */
  apply(
    config: Api.Config,
    query?: Api.ApplyQuery,
    options?: CallOptions,
  ): Promise<Api.ApplyResult> {
    // A repeat after a lost answer would be harmless, but would report that nothing had changed.
    return this.#transport.post('/v1/apply', config, { ...options, query });
  }

  /** Finds tenants, keys and plans by name, id, hint or whole secret. */
  search(q: string, options?: CallOptions): Promise<{ items: Api.SearchHit[] }> {
    return this.#transport.post('/v1/search', { q }, { ...options, repeatable: true });
  }

  /** Runs calls against limits, touching no state. */
  simulate(
    request: Api.SimulateRequest,
    options?: CallOptions,
  ): Promise<{ decisions: Api.Decision[] }> {
    return this.#transport.post('/v1/simulate', request, { ...options, repeatable: true });
  }

  /** A key holder's own balances, for a client whose `token` is the key. */
  me({ labels, ...options }: LabelledOptions = {}): Promise<Api.OwnBalance> {
    return this.#transport.get('/v1/me', parametersOf({ labels }), options);
  }
}
