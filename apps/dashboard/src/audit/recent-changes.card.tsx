import type { ReactNode } from 'react';
import { useRead } from '../api/api.hooks';
import { hrefOf } from '../filters/url-state';
import { ButtonLink, Card, Loaded, Moment, useDialogs } from '../ui';
import { AuditEventDialog } from './audit-event.dialog';
import { describeAction } from './audit.sentence';

export function RecentChangesCard({ resourceId }: { resourceId: string }): ReactNode {
  const { open } = useDialogs();
  const events = useRead('listAuditEvents', { query: { resourceId, pageSize: 5 } });
  return (
    <Card
      title="Recent changes"
      actions={
        <ButtonLink variant="quiet" href={hrefOf('/audit/', { resourceId })}>
          See all
        </ButtonLink>
      }
    >
      <Loaded query={events} rows={2}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="p-4 text-[13px] text-muted">No changes are recorded.</p>
          ) : (
            <ol className="divide-y text-[13px]">
              {items.map((event) => (
                <li key={event.id}>
                  <button
                    type="button"
                    className="block w-full px-4 py-2.5 text-left -outline-offset-2! hover:bg-page"
                    onClick={() => open(<AuditEventDialog event={event} />)}
                  >
                    <span className="block font-medium">{describeAction(event.action)}</span>
                    <span className="text-xs text-muted">
                      {event.actor.name}, <Moment at={event.createdAt} />
                    </span>
                  </button>
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
    </Card>
  );
}
