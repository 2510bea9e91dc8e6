import { Global, Module } from '@nestjs/common';
import { BOOKS } from '../sync/book';
import { LedgerModule } from '../sync/ledger.module';
import { booksOf } from '.';
import { AlertJobs } from './alerts/alerts.job';
import { BudgetsController } from './budgets/budgets.controller';
import { CallLogModule } from './call-log/call-log.module';
import { LabelCompaction } from './labels/label-compaction.service';
import { LabelsController } from './labels/labels.controller';
import { PreviewModule } from './preview/preview.module';
import { RefusalsModule } from './refusals/refusals.module';
import { StatementsModule } from './statements/statements.module';
import { StoredBounds } from './stored-bounds.job';
import { UsageModule } from './usage/usage.module';

/** Hands the books to the ledger, which is a layer below them. */
@Global()
@Module({ providers: [{ provide: BOOKS, useValue: booksOf }], exports: [BOOKS] })
class HandedBooksModule {}

/** Every report's routes and jobs. One that others use has a module of its own. */
@Module({
  imports: [
    CallLogModule,
    HandedBooksModule,
    LedgerModule,
    PreviewModule,
    RefusalsModule,
    StatementsModule,
    UsageModule,
  ],
  controllers: [BudgetsController, LabelsController],
  providers: [AlertJobs, LabelCompaction, StoredBounds],
})
export class BooksModule {}
