import { Module } from '@nestjs/common';
import { AccessModule } from '../access/access.module';
import { ChangesModule } from '../catalog/changes/changes.module';
import { LedgerModule } from '../sync/ledger.module';
import { ApplyRoute } from './apply.route';
import { Apply } from './apply.service';

@Module({ imports: [AccessModule, ChangesModule, LedgerModule], providers: [Apply, ApplyRoute] })
export class ApplyModule {}
