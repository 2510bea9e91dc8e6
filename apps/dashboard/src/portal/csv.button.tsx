import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAction } from '../api/action.hooks';
import { ApiError } from '../api/api.error';
import { saveCsv } from '../api/download';
import { Button } from '../ui';
import { showToast } from '../ui/toast';

/** Saves what `read` answers as a file named after `title`. */
export function CsvButton({
  title,
  read,
}: {
  title: string;
  read: () => Promise<Response>;
}): ReactNode {
  const csv = useAction(async () => {
    try {
      await saveCsv(await read(), title);
    } catch (error) {
      showToast(
        error instanceof ApiError ? error.message : 'The download broke off. Try again.',
        'warn',
      );
    }
  });
  return (
    <Button icon={Download} disabled={csv.isPending} onClick={() => csv.mutate()}>
      Download CSV
    </Button>
  );
}
