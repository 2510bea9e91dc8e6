import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Jobs } from '../platform/jobs/jobs';
import { Database } from '../platform/postgres/database';
import { Clock } from '../platform/time/clock';
import { readHoldsToCharge } from '../sync/calls';
import { Ledger } from '../sync/ledger.service';
import { Metering } from './metering/metering.service';
import { ReservationIds } from './reservation-ids.service';
import { expiryCharge } from './reservations.service';

const LOOK_EVERY_MS = 5000;
const HOLDS_PER_STEP = 500;

/** Settles the reservations that expired with `onExpiry: "charge"`. Any number of processes may. */
@Injectable()
export class ExpiryCharges implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly ledger: Ledger,
    private readonly metering: Metering,
    private readonly ids: ReservationIds,
    private readonly clock: Clock,
    private readonly jobs: Jobs,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Charging expired reservations', LOOK_EVERY_MS, () => this.run());
  }

  async run(): Promise<void> {
    for (let isFull = true; isFull;) {
      const { reports } = this.database.pools;
      const holds = await readHoldsToCharge(reports, HOLDS_PER_STEP, this.clock.nowMs());
      if (holds.length === 0) return;
      const answers = await this.metering.run(
        { tenantId: null },
        holds.map((hold) => expiryCharge(hold, this.ids)),
      );
      const isCharging = answers.some(
        (one) => typeof one === 'object' && one.outcome.status === 'done',
      );
      isFull = holds.length === HOLDS_PER_STEP && isCharging && (await this.ledger.isCaughtUp());
    }
  }
}
