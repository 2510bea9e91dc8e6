/** The document's sections in order, each with the first path segments that belong to it. */
const SECTIONS: [name: string, description: string, segments: string[]][] = [
  ['Decisions', 'Ask whether a call may proceed', ['check', 'charges', 'me', 'simulate']],
  ['Reservations', 'Hold a cost that is known only afterwards', ['reservations']],
  ['Gate', 'Forward auth for gateways', ['gate']],
  ['Tenants', 'Customers or teams, whose limits all their keys share', ['tenants', 'portal-links']],
  ['Plans', 'Named, versioned sets of limits', ['plans']],
  ['Price lists', 'What calls cost, in money or credits', ['price-lists']],
  ['Files', 'Plans and tenants that are kept in a file', ['apply']],
  ['Keys', 'What clients present', ['keys', 'search']],
  ['Reports', 'Usage, refusals and changes', ['usage', 'refusals', 'budgets', 'audit-events']],
  ['Access', 'Who may call Weir', ['access-tokens', 'operators']],
  ['Webhooks', 'Events sent to your endpoints', ['webhooks']],
  ['Portal', "What the customers' page calls", ['portal']],
  ['Sign-in', "The dashboard's sessions", ['auth']],
  ['Service', 'Health and metrics', []],
];

export const TAGS = SECTIONS.map(([name, description]) => ({ name, description }));

export function tagOf(path: string): string {
  const segment = path.split('/')[2]!;
  return SECTIONS.find(([, , segments]) => segments.includes(segment))?.[0] ?? 'Service';
}
