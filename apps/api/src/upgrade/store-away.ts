import { StartupError } from '../platform/settings';

/** A store cannot be used now, but waiting may be all that is needed. */
export class StoreAway extends StartupError {
  constructor(
    readonly store: 'Postgres' | 'Redis',
    message: string,
  ) {
    super(message);
  }
}
