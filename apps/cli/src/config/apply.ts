import { type FieldError, MAX_CONFIG_BYTES } from '@weir/contracts';
import { WeirError } from '@weir/sdk';
import { connect, type Connection } from '../connection';
import { EXIT } from '../failure';
import { note, printable, printJson } from '../output';
import { readFile } from '../read-file';
import { ConfigFile } from './config-file';
import { describeChange, summaryOf } from './diff';
import { SecretsFile } from './secrets-file';
import { atUrlEnv, fillWebhookUrls } from './webhook-urls';

export interface ApplyOptions extends Connection {
  file: string;
  dryRun?: boolean;
  prune?: boolean;
  allowDormantCredit?: boolean;
  check?: boolean;
  secretsTo?: string;
  json?: boolean;
}

function forTheFile(error: FieldError): FieldError {
  const lacksPlace = error.message.endsWith('nowhere to put it');
  return lacksPlace
    ? { ...error, message: `${error.message}. Add --secrets-to FILE` }
    : atUrlEnv(error);
}

export async function apply(options: ApplyOptions): Promise<void> {
  const weir = connect(options);
  const name = options.file === '-' ? 'stdin' : options.file;
  const file = new ConfigFile(name, await readFile(options.file, MAX_CONFIG_BYTES));
  const dryRun = Boolean(options.dryRun || options.check);
  const config = file.read();
  const faults = fillWebhookUrls(config);
  if (faults.length > 0) throw file.failureOf(faults);
  const secretsFile =
    dryRun || options.secretsTo === undefined ? undefined : new SecretsFile(options.secretsTo);
  // What is not a terminal may be a log that is kept.
  const secrets = Boolean(secretsFile ?? process.stdout.isTTY);
  const result = await weir
    .apply(config, {
      secrets,
      dryRun,
      prune: options.prune,
      allowDormantCredit: options.allowDormantCredit,
    })
    .catch((error: unknown) => {
      throw error instanceof WeirError && error.code !== 'credit_in_use' && error.errors.length > 0
        ? file.failureOf(error.errors.map(forTheFile))
        : error;
    });
  const { changes, warnings = [] } = result;
  if (secretsFile) {
    const issued = changes.filter(({ secret }) => secret);
    secretsFile.add(issued);
    for (const change of issued) delete change.secret;
    if (issued.length > 0) note(`New secrets are in ${options.secretsTo}.`);
  }
  if (options.json) printJson(result);
  else {
    console.log([...changes.map(describeChange), summaryOf(changes, dryRun)].join('\n\n'));
    for (const warning of warnings) note(`Warning: ${printable(warning)}`);
  }
  if (options.check && changes.length > 0) process.exitCode = EXIT.differs;
}
