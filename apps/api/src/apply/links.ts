import { type FieldError, linkFaultOf } from '@weir/contracts';
import type { ChangeDraft } from '../catalog/changes/change-draft';
import { findNearMisses } from '../catalog/changes/near-misses';
import { invalidFields } from '../platform/http/problem';
import type { Config } from './config';
import type { Inventory } from './inventory';
import type { Ids } from './references';

/**
 * Names the entry that has a broken chain or trial. Committing checks the same of everyone that a
 * change reaches, but cannot tell where in a file the fault is.
 */
export function requireWholeLinks(config: Config, ids: Ids, written: Inventory): void {
  const faults = (['plans', 'tenants'] as const).flatMap((list) =>
    config[list].flatMap(({ externalId, limits }, index): FieldError[] => {
      const fault = linkFaultOf(written.limitsOf(ids[list].get(externalId)!));
      if (!fault) return [];
      const place = limits?.findIndex(({ name }) => name === fault.limitName) ?? -1;
      const field = place < 0 ? 'limits' : `limits.${place}.${fault.field}`;
      return [{ path: `${list}.${index}.${field}`, message: fault.message }];
    }),
  );
  if (faults.length > 0) throw invalidFields(faults);
}

/** Likewise for a scope or meter that is nearly the one meant. */
export async function refuseNearMissesIn(
  config: Config,
  ids: Ids,
  draft: ChangeDraft,
): Promise<void> {
  const misses = await findNearMisses(draft);
  if (misses.length === 0) return;
  const places = new Map(
    (['plans', 'tenants'] as const).flatMap((list) =>
      config[list].map(({ externalId }, index) => [ids[list].get(externalId), `${list}.${index}`]),
    ),
  );
  throw invalidFields(
    misses.map(({ resourceId, path, message }) => ({
      path: `${places.get(resourceId)}.${path}`,
      message,
    })),
  );
}
