import { type Command, InvalidArgumentError, Option } from 'commander';
import { EXIT, Failure } from './failure';

/** Adds a command that calls a running Weir. */
export function remote(
  parent: Command,
  name: string,
  summary: string,
  examples: string[],
): Command {
  return parent
    .command(name)
    .description(summary)
    .option('--url <url>', 'where Weir is; by default WEIR_URL, or http://127.0.0.1:8080')
    .addHelpText('after', `\nExamples:\n${examples.map((line) => `  weir ${line}`).join('\n')}`)
    .addHelpText('after', '\nThe access token comes from WEIR_TOKEN, or else WEIR_ADMIN_TOKEN.');
}

export const dollarsOption = (): Option =>
  new Option('--dollars', 'show microUsd as dollars').conflicts('json');
export const JSON_OPTION = ['--json', 'print JSON, for scripts'] as const;
export const TENANT_OPTION = ['--tenant <id>', "a tenant's id or externalId"] as const;
export const PLAN_OPTION = ['--plan <id>', "a plan's id or externalId"] as const;
export const KEY_OPTION = ['--key <id>', "a key's id", keyId] as const;

/** Its complaint does not repeat the argument, in case it is a secret. */
export function keyId(given: string): string {
  if (/^key_[0-9a-z]{20}$/.test(given)) return given;
  throw new Failure(
    "Give the key's id (key_…), never its secret. See weir keys list.",
    EXIT.misused,
  );
}

export function count(given: string): number {
  if (/^[1-9]\d{0,8}$/.test(given)) return Number(given);
  throw new InvalidArgumentError('It must be a whole number, 1 or more.');
}

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function durationMs(given: string): number {
  if (given === '0') return 0;
  const [, amount, unit] = /^(\d{1,9})([smhd])$/.exec(given) ?? [];
  if (!unit) throw new InvalidArgumentError('It must be like 90s, 30m, 12h or 7d.');
  return Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
}

/** A date alone is its start in UTC. Weir checks the rest. */
export function time(given: string): string {
  return /^\d{4}-\d\d-\d\d$/.test(given) ? `${given}T00:00:00Z` : given;
}

export function repeated(given: string, earlier: string[] = []): string[] {
  return [...earlier, given];
}

export function labels(
  given: string,
  earlier: Record<string, string> = {},
): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(given) ?? [];
  if (!name) throw new InvalidArgumentError('It must be like user=u_81.');
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`A call has one ${name}.`);
  return { ...earlier, [name]: value! };
}

/** Of an option that takes one value, commander would keep the last and drop the others. */
export function refuseRepeats(command: Command): void {
  for (const option of command.options) {
    if (!option.required || option.parseArg === repeated || option.parseArg === labels) continue;
    let count = 0;
    command.on(`option:${option.name()}`, () => {
      if (++count > 1) throw new Failure(`Give ${option.long} only once.`, EXIT.misused);
    });
  }
  command.commands.forEach(refuseRepeats);
}
