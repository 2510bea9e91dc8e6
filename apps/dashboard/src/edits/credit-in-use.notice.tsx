import type { ReactNode } from 'react';
import { Checkbox, Notice } from '../ui';
import type { CreditInUse } from './edit.hook';

/** Asks for consent to an edit after which unspent credit could not be spent. */
export function CreditInUseNotice({ credit }: { credit?: CreditInUse }): ReactNode {
  if (!credit) return null;
  return (
    <>
      <Notice tone="warn">
        <p role="status">{credit.facts.join(' ')}</p>
      </Notice>
      <Checkbox
        label="Leave this credit dormant"
        hint="It is kept, and can be spent again once such a budget is back."
        required
        value={credit.isAgreed}
        onChange={credit.agree}
      />
    </>
  );
}
