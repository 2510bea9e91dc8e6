import { Module } from '@nestjs/common';
import { AccessModule } from '../../access/access.module';
import { ChangesModule } from '../../catalog/changes/changes.module';
import { LedgerModule } from '../../sync/ledger.module';
import { ImportRoute } from './import/import.route';
import { KeyImport } from './import/key-import.service';
import { KeysController } from './keys.controller';
import { Keys } from './keys.service';
import { Search } from './search.service';

@Module({
  imports: [AccessModule, ChangesModule, LedgerModule],
  controllers: [KeysController],
  providers: [ImportRoute, KeyImport, Keys, Search],
  exports: [Keys],
})
export class KeysModule {}
