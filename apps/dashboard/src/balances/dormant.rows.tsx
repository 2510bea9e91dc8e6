import type { DormantCredit } from '@weir/contracts';
import type { ReactNode } from 'react';
import { describeAmount } from '../format/amount.format';
import { LabelChips } from '../format/label.chips';
import { Badge } from '../ui';

function DormantRow({ heading, children }: { heading: ReactNode; children: ReactNode }): ReactNode {
  return (
    <li className="px-4 py-3 text-[13px] wrap-anywhere">
      <p className="flex flex-wrap items-center gap-x-2 font-semibold">
        {heading} <Badge>Dormant</Badge>
      </p>
      <p className="text-muted">{children}</p>
    </li>
  );
}

interface DormantRowsProps {
  credit?: DormantCredit[];
  /** The names of the owner's own limits that are out of force. */
  limits?: string[];
}

/** What an owner keeps although it is out of force. */
export function DormantRows({ credit = [], limits = [] }: DormantRowsProps): ReactNode {
  return (
    <>
      {credit.map(({ name, owner, meter, period, labels, remaining }) => (
        <DormantRow
          key={JSON.stringify([name, owner, meter, period, labels])}
          heading={
            <>
              {name} <LabelChips labels={labels} />
            </>
          }
        >
          The {owner} keeps {describeAmount(remaining, meter)} of credit. It can be spent again once
          a budget of this name, meter and period is in force.
        </DormantRow>
      ))}
      {limits.map((name) => (
        <DormantRow key={name} heading={name}>
          It replaces a part of a chain that the present plan lacks, and applies again under a plan
          that has it.
        </DormantRow>
      ))}
    </>
  );
}
