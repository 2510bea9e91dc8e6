import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Jobs } from '../../platform/jobs/jobs';
import { Database } from '../../platform/postgres/database';
import { SettledTime } from '../../platform/time/settled-time';

/** Removes expired sessions, links, sign-in counts and kept answers, which already have no effect. */
@Injectable()
export class ExpiryJob implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly time: SettledTime,
    private readonly jobs: Jobs,
  ) {}

  onApplicationBootstrap(): void {
    this.jobs.repeat('Removing expired sessions', 10 * 60_000, () => this.run());
  }

  async run(): Promise<void> {
    const { session, link, signInAttempts, keptAnswer } = this.database.prisma;
    const expired = { where: { expiresAt: { lte: new Date(this.time.nowMs()) } } };
    await session.deleteMany(expired);
    await keptAnswer.deleteMany(expired);
    await link.deleteMany(expired);
    await signInAttempts.deleteMany(expired);
  }
}
