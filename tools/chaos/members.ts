import type { WeirProcess } from '../testing/weir-process';

/** A Weir process of a deployment. */
export type Member = WeirProcess & { killedAt?: number };

const SPELL_EDGE =
  /"time":"([^"]+)".*"Committing calls before their answers (is failing|works again)"/g;

type Spell = { from: number; to: number };
const lastRead = new WeakMap<Member, { length: number; spells: Spell[] }>();

/**
 * When a process took Postgres to be away, and so answered without committing. A slow commit counts
 * too. It is read from the log, which outlives the process as its metrics do not.
 */
export function spellsOf(member: Member): Spell[] {
  const log = member.output();
  if (lastRead.get(member)?.length === log.length) return lastRead.get(member).spells;
  const spells: Spell[] = [];
  lastRead.set(member, { length: log.length, spells });
  for (const [, time, news] of log.matchAll(SPELL_EDGE)) {
    if (news === 'is failing') spells.push({ from: Date.parse(time), to: Infinity });
    else spells.at(-1).to = Date.parse(time);
  }
  return spells;
}

export const isWithoutPostgres = (member: Member) => spellsOf(member).at(-1)?.to === Infinity;
