import type { Usage } from '@weir/contracts';
import type { ReactNode } from 'react';
import { labelsIn } from '../filters/label.filter';
import type { Subject } from '../filters/view.hook';
import { allOf, describeLabels } from '../format/label.format';

interface LabelNotesProps {
  subject: Subject;
  usage: Pick<Usage, 'incomplete' | 'unreportedLabels'>;
}

/** Says that figures are narrowed to labels, and what they may then be missing. */
export function LabelNotes({ subject, usage }: LabelNotesProps): ReactNode {
  const labels = describeLabels(labelsIn(subject));
  if (!labels) return null;
  const { unreportedLabels, incomplete } = usage;
  const tone = incomplete ? 'bg-warn-wash text-warn' : 'border-b text-muted';
  return (
    <p className={`px-4 py-2 text-xs wrap-anywhere ${tone}`}>
      Only calls with {labels}.{' '}
      {unreportedLabels
        ? `Reports do not follow ${allOf(unreportedLabels)}, so none are counted here. The refusal log does.`
        : incomplete &&
          'Some may be missing: a day had too many sets of labels to tell apart, or is older than labels are kept.'}
    </p>
  );
}
