import { TimeSlices } from '../../platform/jobs/time-slices';
import type { DemandRow } from './demand.query';
import type { Player } from './players';
import { QUARTER_SECONDS, steadyCalls, type Trace, TraceReader } from './trace';

/** The longest that a replay keeps others waiting: previews and, embedded, decisions. */
const SLICE_MS = 1;
/** Reading the clock costs about as much as playing a second, so it is read now and then. */
const STEPS_PER_LOOK = 256;

interface Cursor {
  player: Player;
  trace: Trace;
  index: number;
}

/** Plays all keys' demand in order of time, since keys share their tenant's limits. */
export class Replay {
  private readonly reader = new TraceReader();
  private readonly slices = new TimeSlices(SLICE_MS);

  constructor(private readonly playerOf: (row: DemandRow) => Player) {}

  /** Each call must bring whole quarter-hours, later than those before. */
  async play(rows: DemandRow[]): Promise<void> {
    const quarters = [...(await this.grouped(rows, (row) => row.startMs))];
    quarters.sort(([oneMs], [otherMs]) => oneMs - otherMs);
    for (const [startMs, ofQuarter] of quarters) await this.playQuarter(startMs, ofQuarter);
  }

  private async playQuarter(startMs: number, rows: DemandRow[]): Promise<void> {
    const due = await this.cursorsBySecond(rows);
    let steps = 0;
    for (let second = 0; second < QUARTER_SECONDS; second++) {
      const cursors = due[second]!;
      const atMs = startMs + second * 1000;
      for (let turn = 0; turn < cursors.length; turn++) {
        // Keys take turns at being first to their tenant's limits.
        const cursor = cursors[(turn + second) % cursors.length]!;
        const { player, trace, index } = cursor;
        const steady = steadyCalls(trace, index);
        player.current.play(trace, index, atMs, steady);
        player.proposed.play(trace, index, atMs, steady);
        if (++cursor.index < trace.seconds.length) due[trace.seconds[cursor.index]!]!.push(cursor);
        if (++steps % STEPS_PER_LOOK === 0 && this.slices.isSpent()) await this.slices.next();
      }
    }
  }

  private async cursorsBySecond(rows: DemandRow[]): Promise<Cursor[][]> {
    const due = Array.from({ length: QUARTER_SECONDS }, (): Cursor[] => []);
    for (const [player, pieces] of await this.grouped(rows, this.playerOf)) {
      const trace = this.reader.read(pieces, player.meters);
      due[trace.seconds[0]!]!.push({ player, trace, index: 0 });
      if (this.slices.isSpent()) await this.slices.next();
    }
    return due;
  }

  private async grouped<By>(
    rows: DemandRow[],
    by: (row: DemandRow) => By,
  ): Promise<Map<By, DemandRow[]>> {
    const groups = new Map<By, DemandRow[]>();
    for (const row of rows) {
      const name = by(row);
      const group = groups.get(name);
      if (group) group.push(row);
      else groups.set(name, [row]);
      if (this.slices.isSpent()) await this.slices.next();
    }
    return groups;
  }
}
