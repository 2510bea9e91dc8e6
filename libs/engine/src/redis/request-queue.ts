import type { Request, Result } from '../engine';
import { MAX_SCRIPT_WORK, workOf } from '../rules/work';

export interface Waiting {
  request: Request;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** What one tenant may have waiting in this process. */
const MAX_WAITING_WORK = 100_000;

interface Line {
  requests: { waiting: Waiting; work: number }[];
  work: number;
}

/** Requests waiting for a shard, in a line for each tenant, so that none can starve another. */
export class RequestQueue {
  work = 0;
  private readonly lines = new Map<string, Line>();

  get isEmpty(): boolean {
    return this.lines.size === 0;
  }

  /** False if the tenant's line is full. */
  add(waiting: Waiting): boolean {
    const { operations } = waiting.request;
    const tenantId = operations[0]?.tenant.id ?? '';
    let line = this.lines.get(tenantId);
    if (!line) this.lines.set(tenantId, (line = { requests: [], work: 0 }));
    if (line.work >= MAX_WAITING_WORK) return false;
    let work = 0;
    for (const operation of operations) work += workOf(operation);
    line.requests.push({ waiting, work });
    line.work += work;
    this.work += work;
    return true;
  }

  /** Takes a request from each line in turn while they fit; a line that was served goes to the back. */
  take(room: number = MAX_SCRIPT_WORK): Waiting[] {
    const taken: Waiting[] = [];
    for (const [tenantId, line] of this.lines) {
      const { waiting, work } = line.requests[0]!;
      if (work > room && taken.length > 0) break;
      taken.push(waiting);
      line.requests.shift();
      room -= work;
      line.work -= work;
      this.work -= work;
      this.lines.delete(tenantId);
      if (line.requests.length > 0) this.lines.set(tenantId, line);
    }
    return taken;
  }
}
