import type { ConfigChange, QueryOf, Routes } from '@weir/contracts';
import { invalidFields } from '../platform/http/problem';
import type { Config } from './config';

/** A dry run's secrets are void. Real ones are shown once, so none is made for a caller who cannot keep it. */
export function guardSecrets(
  config: Config,
  changes: ConfigChange[],
  { dryRun, secrets }: QueryOf<Routes['apply']>,
): void {
  if (dryRun) for (const change of changes) delete change.secret;
  const first = secrets ? undefined : changes.find(({ secret }) => secret);
  if (!first) return;
  const list = first.type === 'key' ? 'keys' : 'webhooks';
  const index = config[list].findIndex(
    ({ tenant, externalId }) =>
      externalId === first.externalId && (tenant ?? undefined) === first.tenant,
  );
  const message = 'Would get a new secret, and there is nowhere to put it';
  throw invalidFields([{ path: `${list}.${index}`, message }]);
}
