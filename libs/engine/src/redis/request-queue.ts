import type { Request, Result } from '../engine';

export interface Waiting {
  request: Request;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** A script call takes no more requests once it has this many operations. */
const BATCH_OPERATIONS = 256;
/** Operations that one tenant may have waiting in this process. */
const MAX_WAITING_OPERATIONS = 20_000;

interface Line {
  waiting: Waiting[];
  operations: number;
}

/** Requests waiting for a shard, in a line for each tenant, so that none can starve another. */
export class RequestQueue {
  operations = 0;
  private readonly lines = new Map<string, Line>();

  get isEmpty(): boolean {
    return this.lines.size === 0;
  }

  /** False if the tenant's line is full. */
  add(waiting: Waiting): boolean {
    const { operations } = waiting.request;
    const tenantId = operations[0]?.tenant.id ?? '';
    let line = this.lines.get(tenantId);
    if (!line) this.lines.set(tenantId, (line = { waiting: [], operations: 0 }));
    if (line.operations >= MAX_WAITING_OPERATIONS) return false;
    line.waiting.push(waiting);
    line.operations += operations.length;
    this.operations += operations.length;
    return true;
  }

  /** Takes a request from each line in turn; a line that was served goes to the back. */
  take(maxOperations: number = BATCH_OPERATIONS): Waiting[] {
    const taken: Waiting[] = [];
    const floor = this.operations - maxOperations;
    for (const [tenantId, line] of this.lines) {
      if (this.operations <= floor) break;
      const waiting = line.waiting.shift()!;
      taken.push(waiting);
      line.operations -= waiting.request.operations.length;
      this.operations -= waiting.request.operations.length;
      this.lines.delete(tenantId);
      if (line.waiting.length > 0) this.lines.set(tenantId, line);
    }
    return taken;
  }
}
