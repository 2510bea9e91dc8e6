import { MAX_CONFIG_BYTES, MAX_PRICES, priceListEntrySchema } from '@weir/contracts';
import { isUtf8 } from 'node:buffer';
import { asYaml } from '../config/as-yaml';
import { EXIT, Failure } from '../failure';
import { note, printable } from '../output';
import { readFile } from '../read-file';
import { type Conversion, convertLitellmPrices, isFields } from './litellm-prices';

export interface ImportPricesOptions {
  externalId: string;
}

const MAX_NAMED = 3;

function parse(name: string, bytes: Buffer): unknown {
  if (!isUtf8(bytes))
    throw new Failure(`${name} is not UTF-8 text. Save it as UTF-8.`, EXIT.refused);
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new Failure(`${name} is not JSON: ${(error as Error).message}`, EXIT.refused);
  }
}

/** Each kind of thing that was left out, and the names of those things. */
function omissionsOf({ leftOut, unreadFields }: Conversion): [kind: string, names: string[]][] {
  const fields = [...unreadFields]
    .sort(([, one], [, other]) => other - one)
    .map(([field, models]) => `${field} (${models})`);
  return fields.length > 0
    ? [...leftOut, ['Other costs of the models in the list', fields]]
    : [...leftOut];
}

function summaryOf([kind, names]: [string, string[]]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
  return `  ${kind}: ${names.slice(0, MAX_NAMED).join(', ')}${more}`;
}

export async function importPrices(
  file: string,
  { externalId }: ImportPricesOptions,
): Promise<void> {
  const [issue] = priceListEntrySchema.shape.externalId.safeParse(externalId).error?.issues ?? [];
  if (issue) throw new Failure(`--external-id: ${issue.message}`, EXIT.misused);
  const name = file === '-' ? 'stdin' : file;
  const entries = parse(name, await readFile(file, MAX_CONFIG_BYTES));
  const conversion = convertLitellmPrices(isFields(entries) ? entries : {});
  const { prices } = conversion;
  const omissions = omissionsOf(conversion);
  if (prices.length === 0) {
    const cause = `${name} has no model with a price a token, as LiteLLM's model_prices_and_context_window.json has.`;
    throw new Failure([cause, ...omissions.map(summaryOf)].join('\n'), EXIT.refused);
  }
  if (prices.length > MAX_PRICES) {
    throw new Failure(
      `${name} has ${prices.length} prices, and a list takes ${MAX_PRICES}.`,
      EXIT.refused,
    );
  }

  const list = { externalId, name: externalId, meter: 'microUsd', prices };
  const comments = omissions
    .flatMap(([kind, names]) => [`Left out. ${kind}:`, ...names.map((one) => `  ${one}`)])
    .map((line) => `# ${printable(line)}\n`);
  process.stdout.write(asYaml({ priceLists: [list] }) + comments.join(''));
  note(`Priced ${prices.length} ${prices.length === 1 ? 'model' : 'models'}.`);
  if (omissions.length === 0) return;
  note(
    ['Left out, and named in full at the end of the list:', ...omissions.map(summaryOf)].join('\n'),
  );
}
