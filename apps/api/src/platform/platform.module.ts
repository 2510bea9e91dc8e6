import { type DynamicModule, Module, type OnApplicationShutdown } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { Chores } from './chores';
import { Clock } from './clock';
import { Database } from './database';
import { Log } from './log';
import { ProblemFilter } from './problem.filter';
import { Settings } from './settings';

/** Global, so Nest shuts it down after every module that uses its stores. */
@Module({})
export class PlatformModule implements OnApplicationShutdown {
  constructor(private readonly database: Database) {}

  static with(settings: Settings, clock: Clock): DynamicModule {
    return {
      module: PlatformModule,
      global: true,
      providers: [
        { provide: Settings, useValue: settings },
        { provide: Clock, useValue: clock },
        { provide: Database, useFactory: Database.open, inject: [Settings, Log] },
        { provide: APP_FILTER, useExisting: ProblemFilter },
        Chores,
        Log,
        ProblemFilter,
      ],
      exports: [Chores, Clock, Database, Log, ProblemFilter, Settings],
    };
  }

  async onApplicationShutdown(): Promise<void> {
    await this.database.close();
  }
}
