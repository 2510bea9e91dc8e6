import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';

/** Sets V8's collector for a server whose objects die young, but many at a time. */
export function tuneHeap(): void {
  // One large batch convinces V8 that a decision's objects are long-lived. It then makes them in
  // the old generation, from where they keep every request alive until a full collection.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // By default the heap may grow to four times what is live.
  setFlagsFromString('--heap-growing-percent=50');
  // With so few cores, waking the collector's helper threads costs more than they save.
  if (availableParallelism() <= 2) setFlagsFromString('--no-parallel-scavenge');
}
