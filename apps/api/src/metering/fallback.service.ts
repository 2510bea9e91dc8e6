import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import type { Engine } from '@weir/engine';
import { Fence } from '../ledger/fence.service';
import { LOCAL_SHARD } from '../ledger/fold';
import { JournalFolder } from '../ledger/journal-folder.service';
import { Chores } from '../platform/chores';
import { Database } from '../platform/database';
import { capsOf, ENGINE } from '../platform/engine';
import { Log } from '../platform/log';
import { Metrics } from '../platform/metrics';
import { Settings } from '../platform/settings';
import { coalesced, succeedsWithin } from '../platform/waiting';
import type { Answer, Planned } from './call';
import { OutageSpell } from './outage-spell';

const SAVE_EVERY_MS = 500;

/** Decides from memory for tenants that allow it while Redis is away, and has that charged after. */
@Injectable()
export class Fallback implements OnApplicationBootstrap, OnApplicationShutdown {
  private readonly spells = new Map<string, OutageSpell>();
  /** Spells that are over, until Postgres has all their decisions. */
  private readonly ended = new Set<OutageSpell>();
  private deciding = 0;
  private readonly save = coalesced(() => this.saveJournals());

  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly database: Database,
    private readonly folder: JournalFolder,
    private readonly fence: Fence,
    private readonly chores: Chores,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    this.chores.repeat('Saving degraded decisions', SAVE_EVERY_MS, this.save);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.save().catch((error: unknown) =>
      this.log.failed('Saving degraded decisions', error),
    );
  }

  /** Answers each call: from memory where that is allowed, else `unavailable`. */
  async decide(shard: string, planned: Planned[], answers: Answer[]): Promise<void> {
    for (const { index } of planned) answers[index] = 'unavailable';
    const allowed = planned.filter(({ subject }) => subject.tenant.onOutage === 'local');
    if (allowed.length === 0) return;

    const spell = this.spells.get(shard) ?? this.beginSpell(shard);
    const local = allowed.filter(({ operation }) => spell.canDecide(operation));
    this.deciding += 1;
    const outcomes = await spell.decide(local.map(({ operation }) => operation));
    this.deciding -= 1;
    outcomes?.forEach((outcome, position) => {
      const { index, subject, operation } = local[position]!;
      answers[index] = { subject, operation, outcome, degraded: true };
    });
    this.metrics.degraded.inc(outcomes?.length ?? 0);
  }

  isInUse(shard: string): boolean {
    return this.spells.has(shard);
  }

  /** Charges what was decided from memory, so that a shard that is back decides knowing it. */
  async handBack(shard: string): Promise<void> {
    const spell = this.spells.get(shard);
    const charged = this.save().then(this.fence.raise);
    const ending = charged.then(() => {
      if (!spell || this.spells.get(shard) !== spell) return;
      this.spells.delete(shard);
      this.ended.add(spell);
    });
    await succeedsWithin(this.settings.env.WEIR_REDIS_TIMEOUT_MS, ending);
  }

  private beginSpell(shard: string): OutageSpell {
    const nowMs = (): number => this.engine.nowMs();
    const spell = new OutageSpell(capsOf(this.settings), nowMs, this.database.pools.lookups);
    this.spells.set(shard, spell);
    return spell;
  }

  private async saveJournals(): Promise<void> {
    const finished = this.deciding === 0 ? [...this.ended] : [];
    for (const spell of [...this.spells.values(), ...this.ended]) {
      await spell.drain((entries) => this.folder.salvage(LOCAL_SHARD, entries));
    }
    for (const spell of finished) this.ended.delete(spell);
  }
}
