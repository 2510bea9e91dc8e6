import { Module } from '@nestjs/common';
import { ChangesModule } from '../changes/changes.module';
import { LedgerModule } from '../ledger/ledger.module';
import { Directory } from './directory.service';

@Module({ imports: [ChangesModule, LedgerModule], providers: [Directory], exports: [Directory] })
export class DirectoryModule {}
