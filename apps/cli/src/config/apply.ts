import { MAX_CONFIG_BYTES } from '@weir/contracts';
import { WeirError } from '@weir/sdk';
import { connect, type Connection } from '../connection';
import { EXIT } from '../failure';
import { printJson } from '../output';
import { readFile } from '../read-file';
import { ConfigFile } from './config-file';
import { describeChange, summaryOf } from './diff';

export interface ApplyOptions extends Connection {
  file: string;
  dryRun?: boolean;
  prune?: boolean;
  allowDormantCredit?: boolean;
  check?: boolean;
  json?: boolean;
}

export async function apply(options: ApplyOptions): Promise<void> {
  const weir = connect(options);
  const name = options.file === '-' ? 'stdin' : options.file;
  const file = new ConfigFile(name, await readFile(options.file, MAX_CONFIG_BYTES));
  const dryRun = Boolean(options.dryRun || options.check);
  const { changes } = await weir
    .apply(file.read(), {
      dryRun,
      prune: options.prune,
      allowDormantCredit: options.allowDormantCredit,
    })
    .catch((error: unknown) => {
      throw error instanceof WeirError && error.code !== 'credit_in_use' && error.errors.length > 0
        ? file.failureOf(error.errors)
        : error;
    });
  if (options.json) printJson({ changes });
  else console.log([...changes.map(describeChange), summaryOf(changes, dryRun)].join('\n\n'));
  if (options.check && changes.length > 0) process.exitCode = EXIT.differs;
}
