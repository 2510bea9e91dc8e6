import type { ReactNode } from 'react';
import { CopyButton } from './copy.button';

interface CodeBlockProps {
  code: string;
  /** What is displayed, where that hides a secret that is copied all the same. */
  shown?: string;
  onCopied?: () => void;
}

export function CodeBlock({ code, shown = code, onCopied }: CodeBlockProps): ReactNode {
  return (
    <div className="flex items-start rounded-lg border bg-page">
      <pre
        tabIndex={0}
        className="max-h-64 min-w-0 flex-1 overflow-auto rounded-lg p-3 text-xs leading-relaxed"
      >
        {shown}
      </pre>
      <div className="p-1.5">
        <CopyButton text={code} label="Copy the code" onCopied={onCopied} />
      </div>
    </div>
  );
}
