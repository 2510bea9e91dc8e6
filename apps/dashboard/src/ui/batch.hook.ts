import { useRef, useState } from 'react';
import { ApiError, hasCode, invalidInput } from '../api/api.error';
import { formatNumber } from '../format/number.format';

/** Past this many, the cause is likely to be the same for the rest. */
const MAX_FAILURES = 10;

interface Batch {
  /** "12 of 40 done", once it has begun. */
  progress: string | undefined;
  /** Throws what failed, by name. Run again, it skips what is done. */
  run<Row extends { id: string }>(
    rows: Row[],
    nameOf: (row: Row) => string,
    change: (row: Row) => Promise<unknown>,
  ): Promise<void>;
  /** Ends a run after the row that it is at. */
  stop(): void;
}

/** One change to many rows, a request for each. */
export function useBatch(): Batch {
  const [progress, setProgress] = useState<string>();
  const done = useRef(new Set<string>());
  const isStopped = useRef(false);

  const run: Batch['run'] = async (rows, nameOf, change) => {
    const left = rows.filter(({ id }) => !done.current.has(id));
    const total = formatNumber(done.current.size + left.length);
    const failures: string[] = [];
    isStopped.current = false;
    for (const row of left) {
      if (isStopped.current) throw new ApiError('stopped', 'Stopped. What was done stays done.');
      try {
        await change(row);
        done.current.add(row.id);
      } catch (error) {
        if (hasCode(error, 'not_found')) done.current.add(row.id);
        else failures.push(`${nameOf(row)}: ${(error as Error).message}`);
      }
      setProgress(`${formatNumber(done.current.size)} of ${total} done`);
      if (failures.length === MAX_FAILURES) break;
    }
    if (failures.length > 0) throw invalidInput(failures.map((message) => ({ path: '', message })));
  };
  return { progress, run, stop: () => void (isStopped.current = true) };
}
