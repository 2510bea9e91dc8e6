import type { UsageFilter, Weir } from '@weir/sdk';
import type { Command } from 'commander';
import { KEY_OPTION, labels, PLAN_OPTION, TENANT_OPTION, time } from './arguments';
import { type Connection, idOf } from './connection';

export interface FilterOptions
  extends Connection, Pick<UsageFilter, 'from' | 'to' | 'period' | 'code' | 'limit'> {
  tenant?: string;
  key?: string;
  plan?: string;
  label?: Record<string, string>;
}

/** Those that choose calls by whose they are and when. */
export function withCallOptions(command: Command): Command {
  return command
    .option(...TENANT_OPTION)
    .option(...KEY_OPTION)
    .option(...PLAN_OPTION)
    .option('--label <name=value>', 'only calls with this label; repeat it for more', labels)
    .option('--from <time>', 'a date in UTC, or an ISO 8601 time', time)
    .option('--to <time>', 'the end, which is left out', time)
    .option('--period <month>', 'a billing month: current, previous, or one such as 2027-01');
}

export function withFilterOptions(command: Command): Command {
  return withCallOptions(command)
    .option('--code <code>', 'only this outcome, such as rate_limited')
    .option('--limit <name>', 'only what this limit refused');
}

export async function filterOf(weir: Weir, options: FilterOptions): Promise<UsageFilter> {
  const { from, to, period, code, limit } = options;
  return {
    tenantId: await idOf(weir, 'tenant', options.tenant),
    planId: await idOf(weir, 'plan', options.plan),
    keyId: options.key,
    labels: options.label,
    from,
    to,
    period,
    code,
    limit,
  };
}
