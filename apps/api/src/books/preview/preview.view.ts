import type { Limit, Preview } from '@weir/contracts';
import { iso } from '../../platform/time/units';
import { followsLabels } from './gauges';
import type { Player } from './players';
import type { Scenario } from './scenario';

const MAX_KEYS_SHOWN = 20;

type Counts = NonNullable<Preview['current']>;

function countsOf(scenarios: Scenario[]): Counts {
  return {
    allowed: scenarios.reduce((sum, { allowed }) => sum + allowed, 0),
    rejected: scenarios.reduce((sum, { rejected }) => sum + rejected, 0),
  };
}

export function outcomesOf(players: Player[]): { current: Counts; proposed: Counts } {
  return {
    current: countsOf(players.map(({ current }) => current)),
    proposed: countsOf(players.map(({ proposed }) => proposed)),
  };
}

export function withoutFigures(notReplayed: string[], nowMs: number): Preview {
  const caveat = `A change to ${notReplayed.join(', ')} cannot be replayed, since demand does not say which labels calls had, nor how long they ran. A dry run counts what it would refuse.`;
  const span = { from: iso(nowMs), to: iso(nowMs) };
  return { ...span, current: null, proposed: null, notReplayed, keys: [], caveats: [caveat] };
}

export function mostAffected(players: Player[]): Preview['keys'] {
  const change = ({ current, proposed }: Player): number =>
    Math.abs(proposed.rejected - current.rejected);
  return players
    .filter((player) => player.key && change(player) > 0)
    .sort((one, other) => change(other) - change(one))
    .slice(0, MAX_KEYS_SHOWN)
    .map((player) => ({
      keyId: player.key!.id,
      name: player.key!.name,
      tenantId: player.tenant.id,
      tenantName: player.tenant.name,
      ...outcomesOf([player]),
    }));
}

/** `limits` are the plan's, current and proposed. */
export function caveatsOf(limits: Limit[], players: Player[], shortened: boolean): string[] {
  const names = new Set(limits.map(({ name }) => name));
  const overridden = players.some(({ key }) => key?.limits.some(({ name }) => names.has(name)));
  const labelled =
    limits.some(followsLabels) ||
    players.some(
      ({ key, tenant }) => key?.limits.some(followsLabels) || tenant.limits.some(followsLabels),
    );
  const caveats: [applies: boolean, sentence: string][] = [
    [shortened, 'There was too much demand to replay a whole day, so only its latest part was.'],
    [
      true,
      'Demand is known by the second: timing within a second is guessed, and its calls are given their average cost. Where costs differ, more cheap calls get through than shown.',
    ],
    [
      true,
      'Callers are taken to behave as they did. Retries count as demand, and calls that asked to wait count as refused.',
    ],
    [true, 'Calls refused for a bad key, a missing scope or a suspended tenant are left out.'],
    [
      limits.some(({ kind }) => kind === 'budget'),
      'A budget starts from what it had really used when the replay begins; a new one starts unused.',
    ],
    [
      limits.some(({ kind }) => kind === 'concurrency'),
      'Concurrency limits are left out of both counts, so calls that they refused count as demand.',
    ],
    [
      labelled,
      'Limits with per, when or unless are left out of both counts, so calls that they refused count as demand.',
    ],
    [
      limits.some(({ mode }) => mode === 'shadow'),
      'Shadow limits refuse nothing. Preview a limit as enforced to see what it would refuse.',
    ],
    [
      overridden,
      "Some keys have their own limit of the same name, which still replaces the plan's.",
    ],
  ];
  return caveats.filter(([applies]) => applies).map(([, sentence]) => sentence);
}
