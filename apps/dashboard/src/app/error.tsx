'use client';

import type { ReactNode } from 'react';
import { Doorway } from '../session/doorway';
import { Button } from '../ui/button';

export default function ErrorPage({ error }: { error: Error }): ReactNode {
  return (
    <Doorway title="This page could not be shown" description={error.message}>
      <Button variant="primary" onClick={() => location.reload()}>
        Reload
      </Button>
    </Doorway>
  );
}
