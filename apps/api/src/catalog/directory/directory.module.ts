import { Module } from '@nestjs/common';
import { Directory } from './directory.service';

@Module({ providers: [Directory], exports: [Directory] })
export class DirectoryModule {}
