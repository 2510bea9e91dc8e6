import { useQuery } from '@tanstack/react-query';
import type { Operator } from '@weir/contracts';
import { type ReactNode, useState } from 'react';
import { ROLE_LABELS } from '../access-tokens/token.dialog';
import { readAll } from '../api/api.hooks';
import { useOperator } from '../session/operator.context';
import { Checkbox, Loaded, Notice } from '../ui';

/** Something that an admin made, and that outlives them. */
interface Made {
  id: string;
  /** What ending it is called: "Revoke Gateway". */
  label: string;
  hint: string;
  /** False where traffic, bills or a colleague are likely to depend on it. */
  endsByDefault: boolean;
}

interface Issued {
  made: Made[];
  /** The operators who hold a link of theirs. */
  invited: Operator[];
}

/** `viewerId` is of whoever asks, who is not offered their own removal. */
async function issuedBy(createdBy: string, viewerId: string): Promise<Issued> {
  const query = { createdBy };
  const [tokens, webhooks, invitees, operators] = await Promise.all([
    readAll('listAccessTokens', { query }),
    readAll('listWebhooks', { query }),
    readAll('listOperators', { query }),
    readAll('listOperators', {}),
  ]);
  const made = [
    ...tokens.map(({ id, name, role, hint }): Made => ({
      id,
      label: `Revoke ${name}`,
      hint: `Access token · ${ROLE_LABELS[role]} · ${hint}`,
      endsByDefault: role !== 'enforce',
    })),
    ...webhooks
      .filter(({ status }) => status === 'active')
      .map(({ id, description, url }): Made => ({
        id,
        label: `Disable ${description || new URL(url).host}`,
        hint: `Webhook · ${url} · Events are dropped while it is disabled`,
        endsByDefault: false,
      })),
    ...invitees
      .filter(({ id, status }) => status === 'active' && id !== viewerId)
      .map(({ id, name, email, role }): Made => ({
        id,
        label: `Remove ${name}`,
        hint: `Operator · ${ROLE_LABELS[role]} · ${email}`,
        endsByDefault: false,
      })),
  ];
  return { made, invited: operators.filter(({ openLink }) => openLink?.issuerId === createdBy) };
}

interface Withdrawal {
  /** What the operator issued, and a choice of what to end. */
  fields: ReactNode;
  waiting: boolean;
  /** The ids of what is to end in the same change. */
  withdraw: string[];
}

/** For an operator who is being removed or demoted, if `active`. */
export function useWithdrawal({ id, name }: Operator, active: boolean): Withdrawal {
  const viewerId = useOperator().operator.id;
  const issued = useQuery({
    queryKey: ['issuedBy', id],
    queryFn: () => issuedBy(id, viewerId),
    enabled: active,
    gcTime: 0,
  });
  const [choices, setChoices] = useState<Record<string, boolean>>({});
  // Whoever steps down may mean to keep using their own tokens.
  const isChosen = (item: Made): boolean =>
    choices[item.id] ?? (item.endsByDefault && viewerId !== id);

  const fields = active && (
    <Loaded query={issued} rows={1}>
      {({ made, invited }) => (
        <>
          {invited.length > 0 && (
            <Notice tone="warn">
              The links that {name} made for {invited.map(({ email }) => email).join(', ')} stop
              working. You can make new ones.
            </Notice>
          )}
          {made.length > 0 && (
            <fieldset className="min-w-0 space-y-2">
              <legend className="mb-2 text-[13px]">
                {name} made these, in person or through access tokens. What you do not tick keeps
                working.
              </legend>
              {made.map((item) => (
                <Checkbox
                  key={item.id}
                  label={item.label}
                  hint={item.hint}
                  value={isChosen(item)}
                  onChange={(chosen) => setChoices({ ...choices, [item.id]: chosen })}
                />
              ))}
            </fieldset>
          )}
        </>
      )}
    </Loaded>
  );

  return {
    fields,
    waiting: active && !issued.data,
    withdraw: active ? (issued.data?.made.filter(isChosen).map((item) => item.id) ?? []) : [],
  };
}
