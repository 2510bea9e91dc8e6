import type { ReactNode } from 'react';
import { hrefOf } from '../filters/url-state';
import type { View } from '../filters/view.hook';
import { ButtonLink } from '../ui';

/** The way from a count of refusals to the calls themselves. */
export function RefusalLogLink({ view }: { view: View }): ReactNode {
  return (
    <ButtonLink variant="quiet" href={hrefOf('/refusals/', view.link)}>
      Refused calls
    </ButtonLink>
  );
}
