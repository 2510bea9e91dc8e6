/** What an option must be, as a test and as the words that follow "must be". */
export interface Rule {
  wanted: string;
  accepts(value: unknown): boolean;
}

export type Rules<Options> = Record<keyof Options, Rule>;

export const TEXT: Rule = { wanted: 'a string', accepts: (value) => typeof value === 'string' };

export const FUNCTION: Rule = {
  wanted: 'a function',
  accepts: (value) => typeof value === 'function',
};

export const OBJECT: Rule = {
  wanted: 'an object',
  accepts: (value) => Object.prototype.toString.call(value) === '[object Object]',
};

/** A meter's name, or a label's. */
export const IDENTIFIER = /^[A-Za-z][A-Za-z0-9_]{0,63}$/;

export function isMapOf(map: unknown, most: number, accepts: Rule['accepts']): boolean {
  if (!OBJECT.accepts(map)) return false;
  const entries = Object.entries(map as object);
  return (
    entries.length <= most &&
    entries.every(([name, value]) => IDENTIFIER.test(name) && accepts(value))
  );
}

export function orNull({ wanted, accepts }: Rule): Rule {
  return { wanted, accepts: (value) => value === null || accepts(value) };
}

export function oneOf(...choices: string[]): Rule {
  return {
    wanted: choices.map((choice) => `'${choice}'`).join(' or '),
    accepts: (value) => choices.includes(value as string),
  };
}

export function wholeNumber(min: number, max: number): Rule {
  return {
    wanted: `a whole number from ${min} to ${max}`,
    accepts: (value) =>
      typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max,
  };
}

/** Throws for an option that is unknown or can never work: a misspelt one must not be ignored. */
export function checkOptions(options: object, rules: Record<string, Rule>): void {
  if (!OBJECT.accepts(options)) throw new TypeError('Weir: the options must be an object');
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      const known = Object.keys(rules).join(', ');
      throw new TypeError(`Weir: there is no option "${name}". The options are ${known}`);
    }
    const { wanted, accepts } = rules[name]!;
    if (value !== undefined && !accepts(value))
      throw new TypeError(`Weir: ${name} must be ${wanted}`);
  }
}
