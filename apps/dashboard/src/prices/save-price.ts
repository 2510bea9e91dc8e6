import { type FieldError, placeFor, type Price, type PriceList, priceText } from '@weir/contracts';
import { call } from '../api/api.client';
import { ApiError, hasCode, invalidInput } from '../api/api.error';

const MAX_ATTEMPTS = 3;

export interface PriceChange {
  /** The price to replace or remove, as it was shown. */
  before?: Price;
  after?: Price;
  /** Where `after` goes. By default it stays in place, and a new one goes where it can apply. */
  row?: number;
}

/** The prices with the change, and the row of `after`. Undefined if they already have it. */
function changed(
  prices: Price[],
  { before, after, row }: PriceChange,
): [Price[], number] | undefined {
  const texts = prices.map(priceText);
  const [oldRow, newRow] = [before, after].map((price) =>
    price ? texts.indexOf(priceText(price)) : -1,
  ) as [number, number];
  if (oldRow < 0 && newRow >= 0) return undefined;
  if (before && oldRow < 0) {
    throw new ApiError(
      'version_conflict',
      'Someone has changed or removed this price meanwhile. Close this to see the list as it is now.',
    );
  }
  const others = prices.filter((_, place) => place !== oldRow);
  if (!after) return [others, -1];
  const place = Math.min(row ?? (before ? oldRow : placeFor(others, after)), others.length);
  return [others.toSpliced(place, 0, after), place];
}

/** A fault of the edited price goes to its field, and rows count from 1 as the table's do. */
function asShown({ path, message }: FieldError, row: number): FieldError {
  return {
    path: path.replace(new RegExp(`^prices\\.${row}(\\.|$)`), ''),
    message: message.replace(/prices\.(\d+)/g, (_, other: string) => `price ${Number(other) + 1}`),
  };
}

/** Changes one price of the list's latest version, so that what others have saved is kept. */
export async function savePrice(id: string, change: PriceChange): Promise<PriceList> {
  for (let attempt = 1; ; attempt++) {
    const list = await call('getPriceList', { id });
    const [prices, row = -1] = changed(list.prices, change) ?? [];
    if (!prices) return list;
    try {
      return await call('updatePriceList', { id, body: { prices, version: list.version } });
    } catch (error) {
      if (hasCode(error, 'version_conflict') && attempt < MAX_ATTEMPTS) continue;
      const faults = error instanceof ApiError ? error.errors : [];
      throw faults.length > 0 ? invalidInput(faults.map((fault) => asShown(fault, row))) : error;
    }
  }
}
