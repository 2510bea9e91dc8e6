import { type ReactNode, useEffect, useState } from 'react';
import { formatRelative, formatTime } from '../format/time.format';

const TICK_MS = 10_000;

/** The time, to within ten seconds. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  return now;
}

/** "3 hours ago", with the exact time on hover. */
export function Moment({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={formatTime(at, 'full')} className="whitespace-nowrap">
      {formatRelative(at, useNow())}
    </time>
  );
}
