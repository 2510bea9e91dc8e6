import { setTimeout as sleep } from 'node:timers/promises';
import type { Deployment, SetUp } from './deployment';
import { CLUSTER_FAULTS } from './faults/cluster';
import { EMBEDDED_FAULTS } from './faults/embedded';
import type { Fault } from './faults/fault';
import { POSTGRES_FAULTS } from './faults/postgres';
import { BLACKOUT, PROCESS_FAULTS } from './faults/process';
import { REDIS_FAULTS, STANDALONE_FAULTS } from './faults/redis';
import type { Random } from './random';

const WITH_SERVERS = [...REDIS_FAULTS, ...POSTGRES_FAULTS, ...PROCESS_FAULTS, BLACKOUT];

export const FAULTS: Record<SetUp, Fault[]> = {
  standalone: [...WITH_SERVERS, ...STANDALONE_FAULTS],
  cluster: [...WITH_SERVERS, ...CLUSTER_FAULTS],
  embedded: [...PROCESS_FAULTS, ...EMBEDDED_FAULTS],
};

/** Longer than Weir waits for a commit. */
const POSTGRES_HEAD_START_MS = 350;

const strikesPostgres = ({ strikes }: Fault) => strikes.includes('postgres');

/** One fault, or two that overlap. */
export class Round {
  readonly name: string;
  readonly losesState: boolean;
  readonly strikesPostgres: boolean;
  /** Calls in flight may get no answer, so all have keys and are resent. */
  readonly dropsCalls: boolean;

  constructor(
    readonly faults: Fault[],
    private readonly ms: number,
  ) {
    this.name = faults.map(({ name }) => name).join(' + ');
    this.losesState = faults.some((fault) => fault.losesState);
    this.strikesPostgres = faults.some(strikesPostgres);
    this.dropsCalls = faults.some(({ strikes }) => strikes.includes('process'));
  }

  /** A Postgres fault begins first, so that even an instant fault falls inside it. */
  async inject(deployment: Deployment) {
    const { faults, ms } = this;
    const [first, second] = faults[1] && strikesPostgres(faults[1]) ? faults.toReversed() : faults;
    const headStartMs = second && this.strikesPostgres ? POSTGRES_HEAD_START_MS : 0;
    await Promise.all([
      first.inject(deployment, headStartMs + ms),
      second && sleep(headStartMs || ms / 3).then(() => second.inject(deployment, ms)),
    ]);
  }
}

/**
 * Every kind of fault once, in a random order, then again. Up to two rounds in three have two.
 * Starting a process is slow, so later decks have the other faults three times each.
 */
export function scheduleOf(setUp: SetUp, count: number, random: Random): Round[] {
  const rounds: Round[] = [];
  const deck: Fault[] = [];
  const quick = FAULTS[setUp].filter(({ strikes }) => !strikes.includes('process'));
  const draw = (from: Fault[]) => deck.splice(deck.indexOf(from[random(from.length)]), 1)[0];
  for (let left = count; left > 0; left -= rounds.at(-1)!.faults.length) {
    if (deck.length === 0)
      deck.push(...FAULTS[setUp], ...(rounds.length > 0 ? [...quick, ...quick] : []));
    const first = draw(deck);
    const partners = deck.filter(
      ({ strikes }) => !strikes.some((part) => first.strikes.includes(part)),
    );
    const isPaired = left > 1 && partners.length > 0 && random(3) > 0;
    rounds.push(new Round(isPaired ? [first, draw(partners)] : [first], 250 + random(300)));
  }
  return rounds;
}
