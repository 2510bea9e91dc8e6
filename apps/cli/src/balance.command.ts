import type { LimitBalance } from '@weir/sdk';
import type { Command } from 'commander';
import { JSON_OPTION, KEY_OPTION, labels, remote, TENANT_OPTION } from './arguments';
import { type Connection, ownerOf } from './connection';
import { type Columns, duration, note, pairs, printJson, printTable } from './output';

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
  quota: (limit) => limit.quota ?? 'no ceiling',
  'rolled over': (limit) => limit.rolledOver,
  used: (limit) => limit.used,
  held: (limit) => limit.held || null,
  remaining: (limit) => limit.remaining,
  debt: (limit) => limit.debt || null,
  'resets in': (limit) => duration(limit.resetMs),
};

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
      const [owners, id] = await ownerOf(options);
      const balance = await owners.balance(id, { labels: options.label });
      if (options.json) return printJson(balance);
      printTable(balance.limits, COLUMNS, 'No limits apply.');
      for (const { name, owner, meter, labels, remaining } of balance.dormant ?? []) {
        const whose = labels ? ` for ${pairs(labels)}` : '';
        note(
          `The ${owner} keeps ${remaining} ${meter} of credit${whose} in "${name}", which is out of force.`,
        );
      }
      const [lacking] = balance.limits.flatMap(({ per = [], labels = {} }) =>
        per.filter((name) => !Object.hasOwn(labels, name)),
      );
      if (lacking)
        note(`Each ${lacking} has a balance of its own. See one with --label ${lacking}=…`);
    });
}
