import type { ReactNode } from 'react';
import { Doorway } from '../session/doorway';
import { ButtonLink } from '../ui/button';

export default function NotFound(): ReactNode {
  return (
    <Doorway title="There is no such page" description="Check the address, or start from the top.">
      <ButtonLink href="/" variant="primary">
        Go to the overview
      </ButtonLink>
    </Doorway>
  );
}
