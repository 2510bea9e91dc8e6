import {
  balanceKeyOf,
  type BalanceReference,
  type BudgetAdjustment,
  type BudgetTotal,
  effectsOf,
  type JournalEntry,
  recordsIn,
} from '@weir/engine';
import { succeedsWithin } from '../../platform/jobs/waiting';

export interface BudgetSource {
  readTotals(budgets: BalanceReference[]): Promise<BudgetTotal[]>;
  /** How long a call may wait for its budgets. */
  patienceMs: number;
}

type Figures = Omit<BudgetAdjustment, 'kind'>;

const periodIdOf = (figures: Figures): string => `${balanceKeyOf(figures)} ${figures.periodEndMs}`;

/** Gives an outage's budgets what Postgres has of them, on top of the charges that it lacks. */
export class OutageBudgets {
  private readonly seeded = new Map<string, { budget: BalanceReference; wait: Promise<unknown> }>();
  private readonly seedings = new Set<Promise<void>>();
  /** The part of each balance here that Postgres has too. */
  private readonly shared = new Map<string, { used: number; granted: number }>();
  /** Postgres was too slow and has not answered since, so no call waits for it. */
  private isPostgresSilent = false;

  constructor(
    private readonly source: BudgetSource,
    private readonly adjust: (additions: BudgetAdjustment[]) => Promise<void>,
  ) {}

  /** The budgets in play start from what Postgres knows of them, or unused until it answers. */
  async seed(budgets: BalanceReference[]): Promise<void> {
    const unseen = budgets.filter((budget) => !this.seeded.has(balanceKeyOf(budget)));
    if (unseen.length > 0) {
      const seeding = this.source
        .readTotals(unseen)
        .then((totals) => {
          this.isPostgresSilent = false;
          // Added, not set: calls that did not wait may have been charged here already.
          return this.add(totals);
        })
        .finally(() => this.seedings.delete(seeding));
      this.seedings.add(seeding);
      const wait = succeedsWithin(this.source.patienceMs, seeding).then((isInTime) => {
        this.isPostgresSilent ||= !isInTime;
      });
      for (const budget of unseen) this.seeded.set(balanceKeyOf(budget), { budget, wait });
    }
    if (this.isPostgresSilent) return;
    await Promise.all(budgets.map((budget) => this.seeded.get(balanceKeyOf(budget))!.wait));
  }

  noteSaved(entries: JournalEntry[]): void {
    for (const record of entries.flatMap(({ bytes }) => recordsIn(bytes))) {
      for (const effect of effectsOf(record)) if (effect.kind === 'budget') this.share(effect);
    }
  }

  /**
   * Reads some budgets again, or all, and adds what is new, so a repeat changes nothing. It must not
   * overlap the saving of entries.
   */
  async refresh(budgets: BalanceReference[] | undefined): Promise<void> {
    const ids = budgets ? new Set(budgets.map(balanceKeyOf)) : this.seeded.keys();
    const stale = [...ids].flatMap((id) => this.seeded.get(id)?.budget ?? []);
    if (stale.length === 0) return;
    await Promise.allSettled(this.seedings);
    const news = (await this.source.readTotals(stale)).map((total) => {
      const { used = 0, granted = 0 } = this.shared.get(periodIdOf(total)) ?? {};
      return { ...total, used: total.used - used, granted: total.granted - granted };
    });
    await this.add(news);
  }

  private add(additions: Figures[]): Promise<void> {
    for (const addition of additions) this.share(addition);
    return this.adjust(additions.map((addition) => ({ ...addition, kind: 'budget' })));
  }

  private share(figures: Figures): void {
    const id = periodIdOf(figures);
    const { used = 0, granted = 0 } = this.shared.get(id) ?? {};
    this.shared.set(id, { used: used + figures.used, granted: granted + figures.granted });
  }
}
