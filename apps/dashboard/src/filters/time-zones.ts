/** Every zone that the browser knows, and `current` even if the browser spells it otherwise. */
export function timeZoneOptions(current: string): [string, string][] {
  const zones = new Set(['UTC', current, ...Intl.supportedValuesOf('timeZone')]);
  return [...zones].map((zone) => [zone, zone.replaceAll('_', ' ')]);
}
