import type { Deployment } from '../deployment';

type Part = 'redis' | 'postgres' | 'process';

export interface Fault {
  name: string;
  strikes: Part[];
  /** Resolves once what was broken is back. `ms` is how long to keep it broken. */
  inject(deployment: Deployment, ms: number): Promise<unknown>;
  /** Redis loses data, so Weir must recover. */
  losesState?: boolean;
}

export function faultsOf(part: Part, faults: Omit<Fault, 'strikes'>[]): Fault[] {
  return faults.map((fault) => ({ ...fault, strikes: [part] }));
}
