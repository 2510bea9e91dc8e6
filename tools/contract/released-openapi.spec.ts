import fs from 'node:fs';
import { isInHistory, LAST_FORMAT, releasedJson } from '../upgrade/releases';
import { breaks } from './openapi-breaks';

/** Each has its upgrade step in the changelog. */
const DELIBERATE_BREAKS = [
  'post /v1/plans/{id}/preview 200 application/json.current may be null',
  'post /v1/plans/{id}/preview 200 application/json.proposed may be null',
];
/** A budget with no ceiling has null figures, wherever it is shown. */
const NO_CEILING = [
  /(limits\[\]\.(amount|quota|remaining)|\.chainRemaining) may be null$/,
  // The comparison does not say which field of a nullable object changed.
  /\/refusals 200 application\/json\.items\[\]\.limit is no longer of type object$/,
];

const todaysDocument = () => JSON.parse(fs.readFileSync('openapi.json', 'utf8'));
const itWithHistory = isInHistory(LAST_FORMAT) ? it : it.skip;

itWithHistory(
  "has every route, field, code and header of the last release's OpenAPI document",
  () => {
    const found = breaks(releasedJson(LAST_FORMAT, 'openapi.json'), todaysDocument());
    const others = found.filter((finding) => !NO_CEILING.some((pattern) => pattern.test(finding)));
    expect(others.sort()).toEqual([...DELIBERATE_BREAKS].sort());
  },
);

it.each([
  ['get /v1/me is gone', (_, paths) => delete paths['/v1/me']],
  ['.keyId is gone', (schemas) => delete schemas.Decision.properties.keyId],
  ['.limits may be absent', (schemas) => schemas.Decision.required.pop()],
  ['.allowed may be null', (schemas) => (schemas.Decision.properties.allowed.type = ['null'])],
  ['.scope is required', (schemas) => (schemas.CheckInput.required = ['scope'])],
  ['.key has a stricter maxLength', (schemas) => schemas.CheckInput.properties.key.maxLength--],
  ['parameters.tenantId is gone', (_, paths) => paths['/v1/usage'].get.parameters.shift()],
])('the comparison of OpenAPI documents finds that "%s"', (finding, edit) => {
  const edited = todaysDocument();
  edit(edited.components.schemas, edited.paths);
  expect(breaks(todaysDocument(), edited)).toContainEqual(expect.stringContaining(finding));
});
