import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
} from '@nestjs/common';
import { type Engine, inScriptCalls, type Operation, undosOfEntry, workOf } from '@weir/engine';
import { setTimeout as sleep } from 'node:timers/promises';
import { ENGINE } from '../platform/engine';
import { Jobs } from '../platform/jobs/jobs';
import { Database } from '../platform/postgres/database';
import { Settings } from '../platform/settings';
import { forgetAbandoned, readAbandoned } from './journal/abandoned-batches';

const RETRY_MS = 100;
const LOOK_EVERY_MS = 2000;

/** Rolls back calls whose callers never had their answer: those that left, and a dead process's. */
@Injectable()
export class Rollbacks implements OnApplicationBootstrap, OnApplicationShutdown {
  private readonly underWay = new Set<Promise<unknown>>();
  private isStopped = false;

  constructor(
    @Inject(ENGINE) private readonly engine: Engine,
    private readonly database: Database,
    private readonly jobs: Jobs,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    if (this.settings.embedded) return;
    this.jobs.repeat('Rolling back abandoned batches', LOOK_EVERY_MS, () => this.finishAbandoned());
  }

  /** By now the server has answered its last request. */
  async onApplicationShutdown(): Promise<void> {
    this.isStopped = true;
    await Promise.all(this.underWay);
  }

  /** Keeps trying until the undos are decided and committed. */
  start(undos: Operation[]): void {
    const retry = async (): Promise<void> => {
      for (const part of inScriptCalls(undos, workOf)) {
        while (!(await this.attempt(part)) && !this.isStopped) await sleep(RETRY_MS);
      }
    };
    const work = retry().finally(() => this.underWay.delete(work));
    this.underWay.add(work);
  }

  async finishAbandoned(): Promise<void> {
    const pool = this.database.pools.management;
    for (const entry of await readAbandoned(pool)) {
      if (await this.attempt(undosOfEntry(entry))) await forgetAbandoned(pool, entry);
    }
  }

  private async attempt(undos: Operation[]): Promise<boolean> {
    const { engine } = this;
    const shards = new Set(undos.map(({ tenant }) => engine.shardOf(tenant.id)));
    const results = await Promise.all(
      [...shards].map((shard) => {
        const operations = undos.filter(({ tenant }) => engine.shardOf(tenant.id) === shard);
        return engine.run(shard, { operations, revision: () => Number.MAX_SAFE_INTEGER });
      }),
    );
    return results.every(({ kind }) => kind === 'decided');
  }
}
