import { Injectable } from '@nestjs/common';
import { normaliseLabel } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import { ProblemError } from '../../platform/http/problem';
import { sha256 } from '../../platform/ids';
import { Database } from '../../platform/postgres/database';
import { Clock } from '../../platform/time/clock';

const WINDOW_MS = 15 * 60_000;
const MAX_PER_ACCOUNT = 10;
const MAX_PER_ADDRESS = 100;

/** Hashed, since people do type their password into the email field. */
export function accountSubject(email: string): string {
  return sha256(`account:${email}`);
}

/** Limits wrong passwords by account and by client address, across all processes. */
@Injectable()
export class Throttle {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** Counts before it tries, so that concurrent guesses cannot all slip under the limit. */
  async attempt(
    email: string,
    reply: FastifyReply,
    isRight: () => Promise<boolean>,
  ): Promise<boolean> {
    const address = sha256(`address:${normaliseLabel('ip', reply.request.ip)}`);
    await this.count(address, MAX_PER_ADDRESS, reply);
    await this.count(accountSubject(email), MAX_PER_ACCOUNT, reply);
    if (!(await isRight())) return false;

    const { signInAttempts } = this.database.prisma;
    await signInAttempts.deleteMany({ where: { subject: accountSubject(email) } });
    await signInAttempts.updateMany({
      where: { subject: address },
      data: { count: { decrement: 1 } },
    });
    return true;
  }

  private async count(subject: string, max: number, reply: FastifyReply): Promise<void> {
    const now = this.clock.now();
    const rows = await this.database.prisma.$queryRaw<{ count: number; expiresAt: Date }[]>`
      INSERT INTO sign_in_attempts AS old (subject, count, expires_at)
      VALUES (${subject}, 1, ${new Date(now.getTime() + WINDOW_MS)})
      ON CONFLICT (subject) DO UPDATE SET
        count = CASE WHEN old.expires_at > ${now} THEN old.count + 1 ELSE 1 END,
        expires_at = CASE WHEN old.expires_at > ${now} THEN old.expires_at
          ELSE excluded.expires_at END
      RETURNING count, expires_at AS "expiresAt"`;
    const { count, expiresAt } = rows[0]!;
    if (count <= max) return;

    const waitMs = expiresAt.getTime() - now.getTime();
    reply.header('retry-after', Math.ceil(waitMs / 1000));
    throw new ProblemError(
      'too_many_attempts',
      `Too many wrong passwords. Try again in ${Math.ceil(waitMs / 60_000)} min.`,
    );
  }
}
