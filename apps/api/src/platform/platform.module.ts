import { type DynamicModule, Inject, Module, type OnApplicationShutdown } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import type { Engine } from '@weir/engine';
import { ENGINE, JOURNAL, openEngine } from './engine';
import { ProblemFilter } from './http/problem.filter';
import { Headroom } from './jobs/headroom';
import { Jobs } from './jobs/jobs';
import { Log } from './log';
import { Metrics } from './metrics';
import { Database, type Install } from './postgres/database';
import { Settings } from './settings';
import { Clock } from './time/clock';
import { ClockWatch } from './time/clock-watch';
import { SettledTime } from './time/settled-time';

/** Global, so Nest shuts it down after every module that uses its stores. */
@Module({})
export class PlatformModule implements OnApplicationShutdown {
  constructor(
    private readonly database: Database,
    @Inject(ENGINE) private readonly engine: Engine,
  ) {}

  static with(settings: Settings, clock: Clock, install: Install): DynamicModule {
    return {
      module: PlatformModule,
      global: true,
      providers: [
        { provide: Settings, useValue: settings },
        { provide: Clock, useValue: clock },
        {
          provide: Database,
          useFactory: (log: Log) => Database.open(settings, log, install),
          inject: [Log],
        },
        {
          provide: ENGINE,
          useFactory: openEngine,
          inject: [Settings, Database, Clock, Log, Metrics, JOURNAL],
        },
        { provide: APP_FILTER, useExisting: ProblemFilter },
        Jobs,
        ClockWatch,
        Headroom,
        Log,
        Metrics,
        ProblemFilter,
        SettledTime,
      ],
      exports: [
        Jobs,
        Clock,
        Database,
        ENGINE,
        Headroom,
        Log,
        Metrics,
        ProblemFilter,
        Settings,
        SettledTime,
      ],
    };
  }

  async onApplicationShutdown(): Promise<void> {
    await this.engine.close();
    await this.database.close();
  }
}
