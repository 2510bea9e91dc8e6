/** A request may only be accepted more widely; an answer may only promise more. */
type Direction = 'request' | 'answer';

const UPPER_BOUNDS = ['maximum', 'maxLength', 'maxItems'];
const LOWER_BOUNDS = ['minimum', 'minLength', 'minItems'];

function resolve(document, node) {
  if (!node?.$ref) return node;
  const names = node.$ref.split('/').slice(1);
  return resolve(
    document,
    names.reduce((parent, name) => parent[name], document),
  );
}

/** The alternatives of a schema, each of one type. */
function variants(document, node) {
  const schema = resolve(document, node);
  const union = schema.anyOf ?? schema.oneOf;
  if (union) return union.flatMap((variant) => variants(document, variant));
  return [schema.type].flat().map((type) => ({ ...schema, type }));
}

const valuesOf = (schema) => schema.enum ?? ('const' in schema ? [schema.const] : undefined);

function admits(schema, value) {
  return valuesOf(schema)?.includes(value) ?? new RegExp(schema.pattern ?? '').test(value);
}

/** Says what a program written against one OpenAPI document could no longer do under another. */
export function breaks(released, current): string[] {
  function ofSchema(where: string, direction: Direction, before, after): string[] {
    if (!after) return [`${where} is gone`];
    const [olds, news] = [variants(released, before), variants(current, after)];
    const gainsNull = [olds, news].map((list) => list.some(({ type }) => type === 'null'));
    if (direction === 'answer' && !gainsNull[0] && gainsNull[1]) return [`${where} may be null`];
    return olds.flatMap((old) => {
      const attempts = news.map((variant) => ofVariant(where, direction, old, variant));
      return attempts.sort((a, b) => a.length - b.length)[0];
    });
  }

  function ofVariant(where: string, direction: Direction, before, after): string[] {
    if (before.type !== after.type) return [`${where} is no longer of type ${before.type}`];
    const lostValues = (valuesOf(before) ?? []).filter((value) => !admits(after, value));
    const [had, has] = [before.required ?? [], after.required ?? []];
    const inner = ['items', 'additionalProperties'].filter((name) => before[name]);
    return [
      ...lostValues.map((value) => `${where} cannot be ${value}`),
      ...(direction === 'request'
        ? [
            ...narrowings(before, after).map((keyword) => `${where} has a stricter ${keyword}`),
            ...has
              .filter((name) => !had.includes(name))
              .map((name) => `${where}.${name} is required`),
          ]
        : had
            .filter((name) => !has.includes(name))
            .map((name) => `${where}.${name} may be absent`)),
      ...Object.entries(before.properties ?? {}).flatMap(([name, schema]) =>
        ofSchema(`${where}.${name}`, direction, schema, after.properties?.[name]),
      ),
      ...inner.flatMap((name) => ofSchema(`${where}[]`, direction, before[name], after[name])),
    ];
  }

  function narrowings(before, after): string[] {
    if (valuesOf(before)) return [];
    return [
      ...UPPER_BOUNDS.filter((name) => after[name] < (before[name] ?? Infinity)),
      ...LOWER_BOUNDS.filter((name) => after[name] > (before[name] ?? -Infinity)),
      ...['pattern', 'enum', 'const'].filter(
        (name) => name in after && after[name] !== before[name],
      ),
    ];
  }

  function ofMessage(where: string, direction: Direction, before, after): string[] {
    const [old, now] = [resolve(released, before), resolve(current, after)];
    if (!now) return [`${where} is gone`];
    return [
      ...Object.keys(old.headers ?? {})
        .filter((name) => !now.headers?.[name])
        .map((name) => `${where} has no ${name} header`),
      ...Object.entries(old.content ?? {}).flatMap(([type, { schema = {} }]) =>
        ofSchema(`${where} ${type}`, direction, schema, now.content?.[type]?.schema),
      ),
    ];
  }

  /** Parameters as the one object that they amount to. */
  function parametersOf({ parameters = [] }) {
    return {
      type: 'object',
      properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
      required: parameters.filter(({ required }) => required).map(({ name }) => name),
    };
  }

  function ofOperation(where: string, before, after): string[] {
    if (!after) return [`${where} is gone`];
    return [
      ...(before.operationId === after.operationId ? [] : [`${where} has another operationId`]),
      ...ofSchema(`${where} parameters`, 'request', parametersOf(before), parametersOf(after)),
      ...(after.requestBody?.required && !before.requestBody?.required
        ? [`${where} needs a body`]
        : []),
      ...(before.requestBody
        ? ofMessage(`${where} body`, 'request', before.requestBody, after.requestBody)
        : []),
      ...Object.entries(before.responses)
        // No program needs an error that can no longer happen.
        .filter(([status]) => Number(status) < 400 || after.responses[status])
        .flatMap(([status, response]) =>
          ofMessage(`${where} ${status}`, 'answer', response, after.responses[status]),
        ),
    ];
  }

  return Object.entries(released.paths).flatMap(([path, methods]) =>
    Object.entries(methods).flatMap(([method, operation]) =>
      ofOperation(`${method} ${path}`, operation, current.paths[path]?.[method]),
    ),
  );
}
