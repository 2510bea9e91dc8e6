import { randomUUID } from 'node:crypto';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { ADMIN_TOKEN } from '../testing/stores';
import { type Account, ENDLESS, type Tenant } from './accounts';
import type { Member } from './members';
import type { Random } from './random';
import type { Round } from './schedule';

const CALLERS: Record<Tenant['onOutage'], number> = { deny: 4, local: 2 };
const MEAN_PAUSE_MS = 40;
const RESEND_MS = 60;
const PATIENCE_MS = 120_000;
const HOUR_MS = 3_600_000;
/** A caller repeats one of its tenant's last so many calls. All are well within their keys' windows. */
const REPEATABLE_CALLS = 200;

interface Call {
  account: Account;
  path: string;
  body: object;
  /** What each allowed decision does. */
  charged?: number;
  held?: number;
  isCounted?: boolean;
  /** `never` has no key, and a caller that may give up does so at a first `unavailable`. */
  resend: 'never' | 'may-give-up' | 'always';
}

interface Decision {
  allowed: boolean;
  code: string;
  degraded?: boolean;
  reservationId?: string;
}

/** One tenant's callers share these. */
interface Desk {
  tenant: Tenant;
  closings: Call[];
  answered: Call[];
}

const agent = new http.Agent({ keepAlive: true });
const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': 'application/json' };

/** Undefined without an answer. */
function decisionsFor(url: string, { path, body }: Call): Promise<Decision[] | undefined> {
  return new Promise((resolve, reject) => {
    const request = http.request(`${url}/v1/${path}`, { method: 'POST', agent, headers }, resolve);
    request.on('error', reject).end(JSON.stringify(body));
  })
    .then((response: http.IncomingMessage) => json(response))
    .then((answer: Decision & { decisions?: Decision[] }) => answer.decisions ?? [answer])
    .catch(() => undefined);
}

/** Concurrent callers, who resend under their keys and write down every answer. */
export class Callers {
  accounts: Account[] = [];
  /** The round under way, or the last one. */
  round?: Round;
  /** Without pauses, so that a fault meets calls in flight. */
  isRushing = false;
  /** Calls that may not be resent: if their process is killed, nobody knows whether they were charged. */
  unsureInFlight = 0;
  readonly seen = { calls: 0, resent: 0, unavailable: 0, degraded: 0 };
  /** Calls that were never answered, or wrongly. */
  readonly failures: string[] = [];
  /** When the latest call began that was decided on Redis, by process and tenant. */
  private readonly decidedAt = new Map<string, number>();
  private running = true;
  private readonly loops: Promise<void>[];

  constructor(
    private readonly serving: Member[],
    private readonly tenants: Tenant[],
    private readonly random: Random,
  ) {
    this.loops = tenants.flatMap((tenant) => {
      const desk = { tenant, closings: [], answered: [] };
      return Array.from({ length: CALLERS[tenant.onOutage] }, () => this.keepCalling(desk));
    });
  }

  /** Resolves once every reservation is closed. */
  async stop() {
    this.running = false;
    await Promise.all(this.loops);
  }

  /** Whether every process has decided on Redis for every tenant since `since`. */
  servedSince(since: number) {
    return this.serving.every(({ url }) =>
      this.tenants.every(({ id }) => this.decidedAt.get(url + id) > since),
    );
  }

  private async keepCalling(desk: Desk) {
    const { random } = this;
    const { tenant, closings, answered } = desk;
    while (this.running) {
      const accounts = this.accounts.filter((account) => account.tenant === tenant);
      const turn = random(8);
      if (turn === 0 && answered.length > 0) await this.repeat(answered[random(answered.length)]);
      else if (turn <= 2 && closings.length > 2) await this.make(desk, closings.shift());
      else if (accounts.length > 0)
        await this.make(desk, this.newCall(accounts[random(accounts.length)]));
      await sleep(this.isRushing ? 0 : random(2 * MEAN_PAUSE_MS));
    }
    while (closings.length > 0) await this.make(desk, closings.shift());
  }

  private newCall(account: Account): Call {
    const { random } = this;
    const { dropsCalls } = this.round;
    const cost = 1 + random(5);
    const unkeyed = { key: account.secret, cost, labels: account.user && { user: account.user } };
    const body = { ...unkeyed, idempotencyKey: randomUUID() };
    const resend = !dropsCalls && random(3) === 0 ? 'may-give-up' : 'always';
    const check = { account, charged: cost, isCounted: true };
    const turn = random(4);
    if (turn === 0) {
      const reservation = { ...body, ttlMs: HOUR_MS };
      return {
        account,
        path: 'reservations',
        body: reservation,
        held: cost,
        isCounted: true,
        resend,
      };
    }
    // Nothing refuses a charge, so it would take a small budget past its end.
    if (turn === 1 && account.amount === ENDLESS) {
      return { account, path: 'charges', body, charged: cost, resend };
    }
    if (turn === 2 && !dropsCalls) {
      const merged = { checks: [unkeyed], counts: [1 + random(3)] };
      return { ...check, path: 'check/batch', body: merged, resend: 'never' };
    }
    return { ...check, path: 'check', body, resend };
  }

  /** Settles for no more than was held, or releases. */
  private closingOf({ account, held }: Call, reservationId: string): Call {
    const charged = this.random(held + 1);
    const path = `reservations/${reservationId}/${charged ? 'settle' : 'release'}`;
    return { account, path, body: charged ? { cost: charged } : {}, charged, resend: 'always' };
  }

  private async make(desk: Desk, call: Call) {
    const { account, charged = 0, held = 0 } = call;
    const isUnsure = Number(call.resend !== 'always');
    this.seen.calls += 1;
    this.unsureInFlight += isUnsure;
    const { decisions = [], ...origin } = await this.send(call);
    this.unsureInFlight -= isUnsure;

    for (const { allowed, code, reservationId } of decisions) {
      if (!allowed) {
        if (code !== 'budget_exhausted' || account.amount === ENDLESS) this.fail(call, code);
        continue;
      }
      account.allowed += Number(call.isCounted ?? false);
      account.cost += charged;
      account.receipts.push({
        ...origin,
        answeredAt: Date.now(),
        round: this.round,
        charged,
        held,
      });
      if (held) desk.closings.push(this.closingOf(call, reservationId));
      else if (call.resend !== 'never') desk.answered.push(call);
    }
    desk.answered.splice(0, desk.answered.length - REPEATABLE_CALLS);
  }

  /** As a caller does whose own records are behind. It must charge nothing. */
  private async repeat(call: Call) {
    this.seen.resent += 1;
    await this.send({ ...call, resend: 'always' });
  }

  /** Answers the decisions, and where they came from. There are none if the caller gives up. */
  private async send(
    call: Call,
  ): Promise<{ decisions?: Decision[]; by?: Member; sentAt?: number }> {
    const { serving, seen } = this;
    const { account, resend } = call;
    const giveUpAt = Date.now() + PATIENCE_MS;
    for (let tries = 1; Date.now() < giveUpAt; tries++) {
      const by = serving[this.random(serving.length)];
      const sentAt = Date.now();
      const decisions = by && (await decisionsFor(by.url, call));
      if (by && tries > 1) seen.resent += 1;

      const [first] = decisions ?? [];
      if (first?.code === 'unavailable') {
        seen.unavailable += 1;
        if (resend !== 'always' && tries === 1) return {};
      } else if (first?.degraded) {
        seen.degraded += 1;
        account.degraded = true;
        // A process's memory does not know whether an earlier try was allowed.
        if (first.allowed || tries === 1) return { decisions, by, sentAt };
      } else if (first) {
        this.decidedAt.set(by.url + account.tenant.id, sentAt);
        return { decisions, by, sentAt };
      } else if (resend === 'never') {
        break;
      }
      await sleep(RESEND_MS);
    }
    this.fail(call, 'nothing');
    return {};
  }

  private fail({ account, path }: Call, answer: string) {
    const verb = path.split('/').at(-1);
    this.failures.push(
      `${this.round.name}: a call to ${verb} for ${account.keyId} was answered ${answer}.`,
    );
  }
}
