import { ACTION_PHRASES } from '@weir/contracts';

/** "access_token.created" reads "Access token created". */
export function describeAction(action: string): string {
  const words = ACTION_PHRASES[action] ?? action.replace(/[._]/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}
