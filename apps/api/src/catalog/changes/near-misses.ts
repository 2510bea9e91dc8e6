// A scope, meter or override that is nearly the one meant would be saved, and never match a call.
// Only what a change adds is checked, so that whatever is stored can still be edited.
import {
  type DeadOverride,
  deadOverrides,
  type FieldError,
  hasStraySpace,
  type Limit,
  STRAY_SPACE_MESSAGE,
} from '@weir/contracts';
import { isDeepStrictEqual } from 'node:util';
import { invalidFields } from '../../platform/http/problem';
import { TimeSlices } from '../../platform/jobs/time-slices';
import type { Transaction } from '../../platform/postgres/database';
import type { ChangeDraft, LimitsEdit } from './change-draft';

const SLICE_MS = 2;

/** A plan, tenant or key, as the API shows it. */
interface Shown {
  limits?: Limit[];
  scopes?: string[];
  allowedScopes?: string[];
}

export interface NearMiss extends FieldError {
  resourceId: string;
}

interface Spelling {
  /** Null for the platform's. */
  tenantId: string | null;
  meter: string;
  /** Calls have named it, and not just limits. */
  isCalled: boolean;
}

const metersOf = (shown: Shown | undefined): string[] =>
  shown?.limits?.map(({ meter }) => meter) ?? [];

function strayScopes({ resourceId, before, after }: LimitsEdit): NearMiss[] {
  return (['scopes', 'allowedScopes'] as const).flatMap((field) => {
    const [stored, given] = [before, after].map((shown?: Shown) => shown?.[field] ?? []);
    return given!.flatMap((scope, index) =>
      hasStraySpace(scope) && !stored!.includes(scope)
        ? { resourceId, path: `${field}.${index}`, message: STRAY_SPACE_MESSAGE }
        : [],
    );
  });
}

/** Equal for overrides that differ only in the order of their fields. */
function textOf(override: object): string {
  const { when, ...figures } = override as { when: object };
  return JSON.stringify([when, figures].map((part) => Object.entries(part).sort()));
}

async function newlyDeadOverrides(edits: LimitsEdit[], now: Date): Promise<NearMiss[]> {
  const slices = new TimeSlices(SLICE_MS);
  async function deadIn(limit: Limit): Promise<(DeadOverride & { override: object })[]> {
    const found = [];
    for (const dead of deadOverrides(limit, +now)) {
      if (dead) found.push({ ...dead, override: limit.overrides![dead.index]! });
      if (slices.isSpent()) await slices.next();
    }
    return found;
  }

  const misses: NearMiss[] = [];
  for (const { resourceId, before, after, keepsLimits } of edits) {
    if (keepsLimits) continue;
    const [stored, given] = [before, after].map((shown?: Shown) => shown?.limits ?? []);
    let deadBefore: Set<string> | undefined;
    for (const [place, limit] of given!.entries()) {
      if (!limit.overrides) continue;
      if (slices.isSpent()) await slices.next();
      if (
        isDeepStrictEqual(
          limit,
          stored!.find(({ name }) => name === limit.name),
        )
      )
        continue;
      for (const { index, field, message, override } of await deadIn(limit)) {
        if (!deadBefore) {
          deadBefore = new Set();
          for (const old of stored!) {
            for (const dead of await deadIn(old)) deadBefore.add(textOf(dead.override));
          }
        }
        const path = `limits.${place}.overrides.${index}.${field}`;
        if (!deadBefore.has(textOf(override))) misses.push({ resourceId, path, message });
      }
    }
  }
  return misses;
}

/** How calls, and the limits of plans and tenants that were not edited, spell these meters. */
function findSpellings(
  tx: Transaction,
  edits: LimitsEdit[],
  meters: string[],
): Promise<Spelling[]> {
  const tenantIds = edits.map(({ tenantId }) => tenantId);
  return tx.$queryRawUnsafe<Spelling[]>(
    `SELECT DISTINCT tenant_id AS "tenantId", meter, "isCalled"
     FROM (
       SELECT tenant_id, meter, true AS "isCalled" FROM tenant_meters
       UNION ALL SELECT tenant_id, jsonb_array_elements(limits) ->> 'meter', false FROM plans
         WHERE deleted_at IS NULL AND id NOT IN (SELECT unnest($1::text[]))
       UNION ALL SELECT id, jsonb_array_elements(limits) ->> 'meter', false FROM tenants
         WHERE deleted_at IS NULL AND id NOT IN (SELECT unnest($1::text[]))
     ) AS used
     WHERE lower(meter) = ANY($4) AND ($3 OR tenant_id IS NULL OR tenant_id = ANY($2::text[]))`,
    edits.map(({ resourceId }) => resourceId),
    tenantIds.filter((id) => id !== null),
    tenantIds.includes(null),
    meters.map((meter) => meter.toLowerCase()),
  );
}

/** The spellings in use. A tenant's are its own and the shared plans'; a shared plan's, everyone's. */
class Spellings {
  private readonly byScope = new Map<string, Map<string, boolean>>();

  add({ tenantId, meter, isCalled }: Spelling): void {
    for (const owner of [tenantId ?? 'shared', 'anyone']) {
      const scope = `${owner} ${meter.toLowerCase()}`;
      const known = this.byScope.get(scope) ?? new Map<string, boolean>();
      this.byScope.set(scope, known.set(meter, isCalled || known.get(meter) === true));
    }
  }

  /** The spelling that `meter` should have had, unless it is in use itself. */
  rivalOf(tenantId: string | null, meter: string, replaced: string[]): string | undefined {
    const lower = meter.toLowerCase();
    if (lower === 'permits') return meter === lower ? undefined : lower;
    const known = (tenantId === null ? ['anyone'] : [tenantId, 'shared']).flatMap((owner) => [
      ...(this.byScope.get(`${owner} ${lower}`) ?? []),
    ]);
    if (known.some(([spelling]) => spelling === meter)) return undefined;
    // A slip that several limits share has to be mended in one of them first.
    return known.find(([spelling, isCalled]) => isCalled || !replaced.includes(spelling))?.[0];
  }
}

async function miscasedMeters(tx: Transaction, edits: LimitsEdit[]): Promise<NearMiss[]> {
  const isNew = (meter: string, { before }: LimitsEdit): boolean =>
    meter !== 'permits' && !metersOf(before).includes(meter);
  const added = edits.flatMap((edit) => metersOf(edit.after).filter((meter) => isNew(meter, edit)));
  if (added.length === 0) return [];

  const inUse = new Spellings();
  for (const spelling of await findSpellings(tx, edits, [...new Set(added)])) inUse.add(spelling);
  for (const edit of edits) {
    const kept = metersOf(edit.after).filter((meter) => !isNew(meter, edit));
    for (const meter of kept) inUse.add({ tenantId: edit.tenantId, meter, isCalled: false });
  }
  return edits.flatMap((edit) => {
    const { resourceId, tenantId } = edit;
    const meters = metersOf(edit.after);
    const replaced = metersOf(edit.before).filter((meter) => !meters.includes(meter));
    return meters.flatMap((meter, index) => {
      if (!isNew(meter, edit)) return [];
      const rival = inUse.rivalOf(tenantId, meter, replaced);
      if (rival) {
        const message = `Differs only in case from the meter "${rival}", which is in use`;
        return { resourceId, path: `limits.${index}.meter`, message };
      }
      inUse.add({ tenantId, meter, isCalled: false });
      return [];
    });
  });
}

export async function findNearMisses({
  tx,
  now,
  limitsEdits: edits,
}: ChangeDraft): Promise<NearMiss[]> {
  return [
    ...edits.flatMap(strayScopes),
    ...(await newlyDeadOverrides(edits, now)),
    ...(await miscasedMeters(tx, edits)),
  ];
}

export async function refuseNearMisses(draft: ChangeDraft): Promise<void> {
  const misses = await findNearMisses(draft);
  if (misses.length > 0)
    throw invalidFields(misses.map(({ path, message }) => ({ path, message })));
}
