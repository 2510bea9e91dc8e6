import {
  type Adjustment,
  balanceKeyOf,
  type CallRecord,
  effectsOf,
  type JournalRecord,
} from '@weir/engine';
import type { ClientBase } from 'pg';
import { appendChangeQuery } from '../../catalog/changes/change-log';

const ADJUSTMENTS_PER_CHANGE = 1000;

/** What records did that the engine's balances lack, summed into changes that bring it there. */
export class MissedEffects {
  private readonly byId = new Map<string, Adjustment>();

  add(record: JournalRecord): void {
    for (const effect of effectsOf(record)) {
      const period = effect.kind === 'budget' ? effect.periodEndMs : '';
      const id = `${balanceKeyOf(effect)} ${period}`;
      const sum = this.byId.get(id);
      if (sum?.kind === 'budget' && effect.kind === 'budget') {
        sum.used += effect.used;
        sum.granted += effect.granted;
      } else if (sum?.kind === 'bucket' && effect.kind === 'bucket') sum.permits += effect.permits;
      else this.byId.set(id, effect);
    }
  }

  addCall(call: CallRecord | undefined): void {
    if (call) this.byId.set(call.id, { ...call, labels: undefined });
  }

  async write(client: ClientBase, now: Date): Promise<void> {
    const all = [...this.byId.values()];
    for (let first = 0; first < all.length; first += ADJUSTMENTS_PER_CHANGE) {
      const adjustments = all.slice(first, first + ADJUSTMENTS_PER_CHANGE);
      await client.query(appendChangeQuery({ touched: [], adjustments }, now));
    }
  }
}
