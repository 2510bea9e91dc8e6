import { Module } from '@nestjs/common';
import { DirectoryModule } from '../catalog/directory/directory.module';
import { JournalModule } from './journal/journal.module';
import { Ledger } from './ledger.service';

@Module({ imports: [DirectoryModule, JournalModule], providers: [Ledger], exports: [Ledger] })
export class LedgerModule {}
