import { Module } from '@nestjs/common';
import { LedgerModule } from '../../sync/ledger.module';
import { Closing } from './closing.service';
import { StatementsController } from './statements.controller';
import { Statements } from './statements.service';

@Module({
  imports: [LedgerModule],
  controllers: [StatementsController],
  providers: [Closing, Statements],
  exports: [Statements],
})
export class StatementsModule {}
