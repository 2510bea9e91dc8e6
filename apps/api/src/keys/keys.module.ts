import { Module } from '@nestjs/common';
import { ChangesModule } from '../changes/changes.module';
import { KeysController } from './keys.controller';
import { Keys } from './keys.service';
import { Search } from './search.service';

@Module({
  imports: [ChangesModule],
  controllers: [KeysController],
  providers: [Keys, Search],
})
export class KeysModule {}
