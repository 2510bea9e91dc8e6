// ESLint rules for who may import whom: between projects, and between the folders of one.

/** A folder imports only from the rows below its own. */
const API_ROWS = [
  ['cli'],
  ['upgrade'],
  ['portal'],
  ['apply', 'openapi', 'site', 'health', 'balances', 'erasure'],
  ['decisions'],
  ['manage'],
  ['books'],
  ['access'],
  ['sync'],
  ['catalog'],
  ['platform'],
];
const ENGINE_ROWS = [['memory', 'redis'], ['codecs'], ['rules']];

const forbid = (regex, message, options = {}) => ({ regex, message, ...options });
const onlyProjects = (...names) =>
  forbid(`^@weir/(?!(${names.join('|')})(/|$))|/(apps|libs)/`, 'That project is out of bounds.');

function restrict(folder, patterns) {
  return {
    files: [`${folder}/**/*.{ts,tsx}`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
}

function layered(source, rows, patterns) {
  const folders = rows.flatMap((row, index) =>
    row.map((folder) => {
      const notBelow = rows
        .slice(0, index + 1)
        .flat()
        .filter((other) => other !== folder);
      const upwards = forbid(`^(\\.\\./)+(${notBelow.join('|')})/`, 'Import from lower rows only.');
      return restrict(`${source}/${folder}`, [...patterns, upwards]);
    }),
  );
  return [restrict(source, patterns), ...folders];
}

const noPrisma = forbid('prisma', 'Prisma stays in the API.');

export const importBoundaries = [
  ...layered('apps/api/src', API_ROWS, [onlyProjects('engine', 'contracts', 'http')]),
  ...layered('libs/engine/src', ENGINE_ROWS, [
    onlyProjects('contracts'),
    forbid('^(@nestjs/|fastify)', 'The engine knows no transport.'),
    noPrisma,
  ]),
  restrict('apps/cli/src', [onlyProjects('sdk', 'contracts'), noPrisma]),
  restrict('apps/dashboard/src', [onlyProjects('sdk', 'contracts'), noPrisma]),
  restrict('libs/contracts/src', [onlyProjects('contracts'), noPrisma]),
  restrict('libs/http/src', [forbid('^[^.]', 'The SDK bundles this, so it depends on nothing.')]),
  restrict('libs/sdk/src', [onlyProjects('sdk', 'http'), noPrisma]),
];
