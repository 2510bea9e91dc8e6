import { sha256 } from '../platform/ids';
import type { Settings } from '../platform/settings';
import { SETTING_ADMIN } from './authenticator.service';

/** What a link stores of who asked for it. For WEIR_ADMIN_TOKEN, that depends on its value. */
export function storedIssuer(callerId: string, salt: string, { env }: Settings): string {
  if (callerId !== SETTING_ADMIN.id) return callerId;
  return `${callerId}:${sha256(salt + (env.WEIR_ADMIN_TOKEN ?? ''))}`;
}

export function callerIdOf(stored: string): string {
  return stored.split(':')[0]!;
}

/** Whether it is of a value that WEIR_ADMIN_TOKEN no longer has. One stored without a value is not. */
export function isFormerSetting(stored: string, salt: string, settings: Settings): boolean {
  const callerId = callerIdOf(stored);
  return stored !== callerId && stored !== storedIssuer(callerId, salt, settings);
}
