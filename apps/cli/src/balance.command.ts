import type { Balance, LimitBalance } from '@weir/sdk';
import type { Command } from 'commander';
import { JSON_OPTION, KEY_OPTION, labels, remote, TENANT_OPTION } from './arguments';
import { connect, type Connection, idOf } from './connection';
import { EXIT, Failure } from './failure';
import { type Columns, duration, note, printJson, printTable } from './output';

interface Options extends Connection {
  key?: string;
  tenant?: string;
  label?: Record<string, string>;
  json?: boolean;
}

/** Whose balance it is, of those that a limit with `per` keeps. */
function holderOf({ per, labels = {} }: LimitBalance): string | undefined {
  return per
    ?.map((name) =>
      Object.hasOwn(labels, name) ? `${name}=${labels[name]}` : `calls with no ${name}`,
    )
    .join(', ');
}

const COLUMNS: Columns<LimitBalance> = {
  limit: (limit) => limit.name,
  owner: (limit) => limit.owner,
  kind: ({ kind, period, mode }) =>
    [period, kind, mode === 'shadow' && '(shadow)'].filter(Boolean).join(' '),
  for: holderOf,
  meter: (limit) => limit.meter,
  quota: (limit) => limit.quota,
  used: (limit) => limit.used,
  held: (limit) => limit.held || null,
  remaining: (limit) => limit.remaining,
  debt: (limit) => limit.debt || null,
  'resets in': (limit) => duration(limit.resetMs),
};

async function balanceOf(options: Options): Promise<Balance> {
  const { key, tenant } = options;
  if ((key === undefined) === (tenant === undefined)) {
    throw new Failure('Give either --key or --tenant.', EXIT.misused);
  }
  const weir = connect(options);
  const chosen = { labels: options.label };
  if (key) return weir.keys.balance(key, chosen);
  return weir.tenants.balance((await idOf(weir, 'tenant', tenant))!, chosen);
}

export function addBalanceCommand(program: Command): void {
  remote(program, 'balance', 'Show what a key or tenant has left', [
    'balance --key key_…',
    'balance --tenant search-team --label user=u_81 --json',
  ])
    .option(...KEY_OPTION)
    .option(...TENANT_OPTION)
    .option(
      '--label <name=value>',
      'as a call with this label meets them; repeat it for more',
      labels,
    )
    .option(...JSON_OPTION)
    .action(async (options: Options) => {
      const balance = await balanceOf(options);
      if (options.json) return printJson(balance);
      printTable(balance.limits, COLUMNS, 'No limits apply.');
      const [lacking] = balance.limits.flatMap(({ per = [], labels = {} }) =>
        per.filter((name) => !Object.hasOwn(labels, name)),
      );
      if (lacking)
        note(`Each ${lacking} has a balance of its own. See one with --label ${lacking}=…`);
    });
}
