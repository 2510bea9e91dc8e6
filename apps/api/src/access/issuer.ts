import { sha256 } from '../platform/ids';
import type { Settings } from '../platform/settings';
import { PREVIOUS_SETTING_ADMIN, SETTING_ADMIN } from './authenticator.service';

interface Issuer {
  id: string;
  name: string;
}

const issuerWith = (token: string, salt: string): string =>
  `${SETTING_ADMIN.id}:${sha256(salt + token)}`;

/** What a link stores of who asked for it. For WEIR_ADMIN_TOKEN, that depends on the value used. */
export function storedIssuer({ id, name }: Issuer, salt: string, { env }: Settings): string {
  if (id !== SETTING_ADMIN.id) return id;
  const isPrevious = name === PREVIOUS_SETTING_ADMIN.name;
  return issuerWith(
    (isPrevious ? env.WEIR_PREVIOUS_ADMIN_TOKEN : env.WEIR_ADMIN_TOKEN) ?? '',
    salt,
  );
}

export function callerIdOf(stored: string): string {
  return stored.split(':')[0]!;
}

/** Whether it is of an admin token that the settings no longer have. One stored without a value is not. */
export function isFormerSetting(stored: string, salt: string, { env }: Settings): boolean {
  const tokens = [env.WEIR_ADMIN_TOKEN, env.WEIR_PREVIOUS_ADMIN_TOKEN];
  return (
    stored !== callerIdOf(stored) &&
    !tokens.some((token) => token && stored === issuerWith(token, salt))
  );
}
