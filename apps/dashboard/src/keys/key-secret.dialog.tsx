import type { IssuedKey } from '@weir/contracts';
import type { ReactNode } from 'react';
import { curlCheck, curlGet } from '../access-tokens/check.snippet';
import { Tabs } from '../ui';
import { SecretDialog } from '../ui/secret.dialog';

export function KeySecretDialog({ apiKey: { name, secret } }: { apiKey: IssuedKey }): ReactNode {
  return (
    <SecretDialog
      title={`The secret of ${name}`}
      description="Copy it now. Weir keeps only its hash, and cannot show it again."
      secret={secret}
    >
      {(snippet) => (
        <Tabs
          label="Try the key"
          tabs={{
            'Read its balances': (
              <>
                {snippet(curlGet('/v1/me', secret))}
                <p className="text-xs text-muted">
                  The key&apos;s holder can run this as it is. It costs nothing.
                </p>
              </>
            ),
            'Check a call': (
              <>
                {snippet(curlCheck('$WEIR_TOKEN', secret))}
                <p className="text-xs text-muted">
                  Your service asks this. Set WEIR_TOKEN to one of its access tokens.
                </p>
              </>
            ),
          }}
        />
      )}
    </SecretDialog>
  );
}
