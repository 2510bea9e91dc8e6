import { Module } from '@nestjs/common';
import { DirectoryModule } from '../directory/directory.module';
import { Changes } from './changes.service';

@Module({ imports: [DirectoryModule], providers: [Changes], exports: [Changes] })
export class ChangesModule {}
