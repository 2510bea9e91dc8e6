import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Tone, TONES } from './badge';

const ICONS = { neutral: Info, good: CircleCheck, warn: TriangleAlert, danger: CircleAlert };

interface NoticeProps {
  tone?: Tone;
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = 'neutral', action, children }: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div
      role={tone === 'danger' ? 'alert' : undefined}
      className={`flex flex-wrap items-center gap-x-4 gap-y-2 rounded-lg px-3 py-2.5 text-[13px] ${TONES[tone]}`}
    >
      <div className="flex min-w-0 flex-1 basis-60 gap-2">
        <Icon className="mt-0.5 size-4 shrink-0" />
        <div className="min-w-0 flex-1 wrap-anywhere">{children}</div>
      </div>
      {action && <div className="flex max-w-full flex-wrap gap-2 text-ink">{action}</div>}
    </div>
  );
}
