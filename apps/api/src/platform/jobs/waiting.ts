/**
 * Lets many callers share runs of `work`, one at a time. Each gets a run that starts after it
 * asked, so it sees whatever the caller had already done.
 */
export function coalesced<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  return () => {
    if (!next) {
      next = running.then(() => {
        next = undefined;
        return work();
      });
      running = next.catch(() => {});
    }
    return next;
  };
}

interface Line<Item, Result> {
  waiting: Item[][];
  run(): Promise<Result>;
}

/** Like `coalesced`, with a line for each name. A run is given what all its callers brought. */
export function gathered<Item, Result>(
  work: (line: string, items: Item[]) => Promise<Result>,
): (line: string, items: Item[]) => Promise<Result> {
  const lines = new Map<string, Line<Item, Result>>();
  function open(name: string): Line<Item, Result> {
    const waiting: Item[][] = [];
    const run = coalesced(async () => {
      try {
        return await work(name, waiting.splice(0).flat());
      } finally {
        if (waiting.length === 0) lines.delete(name);
      }
    });
    lines.set(name, { waiting, run });
    return { waiting, run };
  }
  return (name, items) => {
    const line = lines.get(name) ?? open(name);
    line.waiting.push(items);
    return line.run();
  };
}

/** Whether `work` succeeded in time. If it is slow it carries on. */
export function succeedsWithin(timeoutMs: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, timeoutMs, false);
    void work
      .then(
        () => resolve(true),
        () => resolve(false),
      )
      .finally(() => clearTimeout(timer));
  });
}

/** Like Promise.all, but one that fails does not cut the others short. */
export async function allOrFirstFailure<Result>(work: Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
