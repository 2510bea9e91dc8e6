import { WeirError } from '@weir/sdk';

export const EXIT = { refused: 1, misused: 2, differs: 3, unreachable: 4 } as const;

/** The command could not do its work. The message is shown without a stack. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitStatus: number,
  ) {
    super(message);
  }
}

/** The API's fields, as the options that set them; '' for an argument. */
const OPTIONS: Record<string, string> = {
  tenantId: 'tenant',
  planId: 'plan',
  keyId: 'key',
  scopes: 'scope',
  graceMs: 'grace',
  q: 'search',
  limitName: '',
  grantId: '',
};

function optionOf(path: string): string {
  const field = path.split('.')[0]!;
  const option = OPTIONS[field] ?? field.replace(/[A-Z]/g, '-$&').toLowerCase();
  return option && `--${option}`;
}

export function failureOf(error: unknown): Failure | undefined {
  if (error instanceof Failure) return error;
  if (!(error instanceof WeirError)) return undefined;
  const { code, message, errors } = error;
  if (code === 'unauthorized') {
    return new Failure('Weir does not know the access token in WEIR_TOKEN.', EXIT.unreachable);
  }
  if (['unavailable', 'unexpected_response', 'forbidden'].includes(code)) {
    return new Failure(message, EXIT.unreachable);
  }
  if (code === 'credit_in_use') {
    const remedy =
      "After this change it could not be spent. Keep the budget's name, meter, period and per, or add --allow-dormant-credit.";
    return new Failure([...errors.map((cause) => cause.message), remedy].join('\n'), EXIT.refused);
  }
  const causes = errors.map(({ path, message }) =>
    optionOf(path) ? `${optionOf(path)}: ${message}` : message,
  );
  return new Failure(causes.join('\n') || message, EXIT.refused);
}
