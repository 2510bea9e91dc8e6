import { Module } from '@nestjs/common';
import { AccessModule } from '../access/access.module';
import { DirectoryModule } from '../catalog/directory/directory.module';
import { LedgerModule } from '../sync/ledger.module';
import { Batches } from './batches.service';
import { DecisionRoutes } from './decision.routes';
import { Decisions } from './decisions.service';
import { ExpiryCharges } from './expiry-charges.job';
import { FoldPace } from './fold-pace.service';
import { GateGuard } from './gate/gate.guard';
import { GateRoutes } from './gate/gate.routes';
import { MeteringModule } from './metering/metering.module';
import { Requesters } from './requesters.service';
import { ReservationIds } from './reservation-ids.service';
import { Reservations } from './reservations.service';
import { SimulationController } from './simulation.controller';

@Module({
  imports: [AccessModule, DirectoryModule, LedgerModule, MeteringModule],
  controllers: [SimulationController],
  providers: [
    Requesters,
    Batches,
    DecisionRoutes,
    Decisions,
    ExpiryCharges,
    FoldPace,
    GateGuard,
    GateRoutes,
    ReservationIds,
    Reservations,
  ],
})
export class DecisionsModule {}
