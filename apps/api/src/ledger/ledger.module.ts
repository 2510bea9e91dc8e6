import { Module } from '@nestjs/common';
import { BudgetTotals } from './budget-totals.service';
import { Fence } from './fence.service';
import { JournalFolder } from './journal-folder.service';
import { Recovery } from './recovery.service';
import { UsageWriter } from './usage-writer.service';

const services = [BudgetTotals, Fence, JournalFolder, Recovery, UsageWriter];

@Module({ providers: services, exports: services })
export class LedgerModule {}
