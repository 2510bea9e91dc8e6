import { Injectable } from '@nestjs/common';
import { Database } from '../platform/database';

@Injectable()
export class Freshness {
  constructor(private readonly database: Database) {}

  /** Every decision before this time is in Postgres. */
  async catchUp(): Promise<Date> {
    const { _min } = await this.database.prisma.shard.aggregate({
      _min: { completeThrough: true },
    });
    return _min.completeThrough ?? new Date(0);
  }
}
