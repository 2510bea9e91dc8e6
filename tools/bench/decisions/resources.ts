// Reads Linux's /proc.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../testing/until';

const MICROSECONDS_PER_TICK = 10_000;

function statOf(pid: number | string): number[] {
  try {
    return fs
      .readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ')
      .map(Number);
  } catch {
    return [];
  }
}

/** CPU time used by a process and its children, living or ended. */
export function cpuMicroseconds(pid: number): number {
  if (pid === 0) return 0;
  const children = fs
    .readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name) && statOf(name)[1] === pid);
  const ticks = [pid, ...children].flatMap((member) => statOf(member).slice(11, 15));
  return ticks.reduce((sum, count) => sum + count, 0) * MICROSECONDS_PER_TICK;
}

/** Waits for half a second in which these processes use less than `cores` together. */
export async function untilIdle(pids: number[], cores = 0.7): Promise<void> {
  const used = () => pids.reduce((sum, pid) => sum + cpuMicroseconds(pid), 0);
  await until(async () => {
    const before = used();
    await sleep(500);
    return used() - before < cores * 500_000;
  }, 120_000);
}

/** The most memory that a process has had resident. */
export function peakMegabytes(pid: number): number {
  return Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s+(\d+)/)[1]) / 1024;
}
