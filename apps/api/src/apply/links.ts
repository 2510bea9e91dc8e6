import { type FieldError, type Limit, linkFaultOf } from '@weir/contracts';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { findNearMisses } from '../catalog/changes/near-misses';
import { invalidFields } from '../platform/http/problem';
import type { Config } from './config';
import type { Inventory } from './inventory';
import type { ListedKey } from './keys';
import type { Ids } from './references';

/** Where the file has each plan, tenant and key, by its id. */
export type Places = Map<string, { path: string; limits: Limit[] | null | undefined }>;

export function placesOf(config: Config, ids: Ids, keys: ListedKey[]): Places {
  const places: Places = new Map();
  for (const list of ['plans', 'tenants'] as const) {
    for (const [index, { externalId, limits }] of config[list].entries()) {
      places.set(ids[list].get(externalId)!, { path: `${list}.${index}`, limits });
    }
  }
  for (const [index, { id, entry }] of keys.entries()) {
    places.set(id, { path: `keys.${index}`, limits: entry.limits });
  }
  return places;
}

/**
 * Names the entry that has a broken chain or trial. Committing checks the same of everyone that a
 * change reaches, but cannot tell where in a file the fault is.
 */
export function requireWholeLinks(places: Places, written: Inventory): void {
  const faults = [...places].flatMap(([id, { path, limits }]): FieldError[] => {
    const fault = linkFaultOf(written.limitsOf(id));
    if (!fault) return [];
    const index = limits?.findIndex(({ name }) => name === fault.limitName) ?? -1;
    const field = index < 0 ? 'limits' : `limits.${index}.${fault.field}`;
    return [{ path: `${path}.${field}`, message: fault.message }];
  });
  if (faults.length > 0) throw invalidFields(faults);
}

/** Likewise for a scope, meter or override that is nearly the one meant. */
export async function refuseNearMissesIn(places: Places, draft: ChangeDraft): Promise<void> {
  const misses = await findNearMisses(draft);
  if (misses.length === 0) return;
  throw invalidFields(
    misses.map(({ resourceId, path, message }) => ({
      path: `${places.get(resourceId)!.path}.${path}`,
      message,
    })),
  );
}
