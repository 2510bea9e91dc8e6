import { Module } from '@nestjs/common';
import { DirectoryModule } from '../catalog/directory/directory.module';
import { Ledger } from './ledger.service';

@Module({ imports: [DirectoryModule], providers: [Ledger], exports: [Ledger] })
export class LedgerModule {}
