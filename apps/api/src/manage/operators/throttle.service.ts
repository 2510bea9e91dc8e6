import { Injectable } from '@nestjs/common';
import { normaliseLabel } from '@weir/contracts';
import type { FastifyReply } from 'fastify';
import { ProblemError } from '../../platform/http/problem';
import { sha256 } from '../../platform/ids';
import { Database } from '../../platform/postgres/database';
import { Clock } from '../../platform/time/clock';
import { passwordMatches } from './password';

const WINDOW_MS = 15 * 60_000;
const MAX_PER_ACCOUNT = 10;
const MAX_PER_ADDRESS = 100;

export interface Account {
  id: string;
  passwordHash: string | null;
}

/** Hashed, since an unknown account's id is what was typed as its email, at times a password. */
export function accountSubject({ id }: Account): string {
  return sha256(`account:${id}`);
}

function tooManyAttempts(waitMs: number, reply: FastifyReply): ProblemError {
  reply.header('retry-after', Math.ceil(waitMs / 1000));
  return new ProblemError(
    'too_many_attempts',
    `Too many wrong passwords. Try again in ${Math.ceil(waitMs / 60_000)} min.`,
  );
}

/** Limits wrong passwords by account and by client address, across all processes. */
@Injectable()
export class Throttle {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /**
   * Answers the first of the accounts that has this password. It counts before it tries, so that
   * concurrent guesses cannot all slip under the limit, and a success clears only its own account.
   */
  async attempt(
    accounts: Account[],
    password: string,
    reply: FastifyReply,
  ): Promise<Account | undefined> {
    const address = sha256(`address:${normaliseLabel('ip', reply.request.ip)}`);
    const addressWaitMs = await this.count(address, MAX_PER_ADDRESS);
    if (addressWaitMs > 0) throw tooManyAttempts(addressWaitMs, reply);
    const waitsMs = await Promise.all(
      accounts.map((account) => this.count(accountSubject(account), MAX_PER_ACCOUNT)),
    );
    const unlocked = accounts.filter((_, index) => waitsMs[index] === 0);
    if (unlocked.length === 0) throw tooManyAttempts(Math.min(...waitsMs), reply);

    const matches = await Promise.all(
      unlocked.map(({ passwordHash }) => passwordMatches(password, passwordHash)),
    );
    const account = unlocked[matches.indexOf(true)];
    if (!account) return undefined;

    const { signInAttempts } = this.database.prisma;
    await signInAttempts.deleteMany({ where: { subject: accountSubject(account) } });
    await signInAttempts.updateMany({
      where: { subject: address },
      data: { count: { decrement: 1 } },
    });
    return account;
  }

  /** Answers how long the subject must wait, which is 0 up to `max`. */
  private async count(subject: string, max: number): Promise<number> {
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
    return count <= max ? 0 : expiresAt.getTime() - now.getTime();
  }
}
