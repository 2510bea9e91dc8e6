import { type FieldError, type Price, type PriceList, priceSchema } from '@weir/contracts';
import type { ReactNode } from 'react';
import { invalidInput } from '../api/api.error';
import {
  type LabelRow,
  readCondition,
  readLabels,
  rowsOfCondition,
  rowsOfLabels,
} from '../format/label.rows';
import { LabelRowsField } from '../format/label.rows.field';
import { parseNumber } from '../format/number.format';
import { browserTimeZone } from '../format/time.format';
import { fromTimeInput, toTimeInput } from '../format/time.input';
import { Checkbox, FieldRow, FormDialog, TextField, useFields } from '../ui';
import { rateUnitOf } from './price.format';
import { savePrice } from './save-price';

const APPLIES =
  'It applies from the next call. Past usage and open reservations keep their prices.';

/** Named by their paths in a price. */
interface Fields {
  when: LabelRow[];
  from: string;
  rates: LabelRow[];
  hasAbove: boolean;
  'above.meters': string;
  'above.count': string;
  'above.rates': LabelRow[];
}

function fieldsOf({ when, from, rates, above }: Price): Fields {
  return {
    when: rowsOfCondition(when),
    from: from ? toTimeInput(from) : '',
    rates: rowsOfLabels(rates),
    hasAbove: above !== undefined,
    'above.meters': above?.meters.join(', ') ?? '',
    'above.count': String(above?.count ?? ''),
    'above.rates': rowsOfLabels(above?.rates ?? rates),
  };
}

function readPrice(fields: Fields, start: Price): Price {
  const errors: FieldError[] = [];
  const failAt = (path: string) => (message: string) => void errors.push({ path, message });
  const ratesAt = (path: 'rates' | 'above.rates'): object => {
    const rows = fields[path].map(({ name, value }) => ({ name, value: value.trim() }));
    return readLabels(rows, failAt(path), 'rate') ?? {};
  };
  const count = parseNumber(fields['above.count']);
  if (fields.hasAbove && Number.isNaN(count)) failAt('above.count')('Enter a whole number');
  const meters = fields['above.meters'].split(/[\s,]+/).filter(Boolean);
  // The field has no seconds, which an untouched time must not lose.
  const isFromKept = fields.from === fieldsOf(start).from;
  const { data, error } = priceSchema.safeParse({
    when: readCondition(fields.when, failAt('when')),
    from: isFromKept ? start.from : fields.from ? fromTimeInput(fields.from) : undefined,
    rates: ratesAt('rates'),
    above: fields.hasAbove ? { meters, count, rates: ratesAt('above.rates') } : undefined,
  });
  for (const { path, message } of error?.issues ?? []) failAt(path.join('.'))(message);
  if (errors.length > 0) throw invalidInput(errors);
  return data!;
}

interface PriceDialogProps {
  list: PriceList;
  /** The price to edit. Without it, one is added. */
  row?: number;
  /** What the fields start as, if not the price in `row`. */
  start?: Price;
}

export function PriceDialog({ list, row, start: given }: PriceDialogProps): ReactNode {
  const before = row === undefined ? undefined : list.prices[row];
  const start = given ?? before!;
  const shownRow = row === undefined ? '' : String(row + 1);
  const [values, bind] = useFields({ ...fieldsOf(start), row: shownRow });
  const ratesProps = {
    hint: `In ${rateUnitOf(list.meter)}.`,
    example: { name: 'inputTokens', value: '0.15' },
    wording: { noun: 'Rate', link: 'at' },
  };
  const movedTo = values.row && values.row !== shownRow ? Number(values.row) - 1 : undefined;
  return (
    <FormDialog
      wide
      title={before ? `Edit price ${shownRow}` : 'New price'}
      description={APPLIES}
      submitLabel="Save price"
      done="Price saved"
      run={async () =>
        savePrice(list.id, { before, after: readPrice(values, start), row: movedTo })
      }
    >
      <LabelRowsField
        label="For calls whose"
        hint="Separate patterns with commas. * is any text. With no label, it is for every call."
        example={{ name: 'model', value: 'large-*' }}
        {...bind('when')}
      />
      <LabelRowsField label="Rates" {...ratesProps} {...bind('rates')} />
      <FieldRow>
        <TextField
          label="From"
          hint={`In ${browserTimeZone()}. Empty means at once.`}
          type="datetime-local"
          {...bind('from')}
        />
        <TextField
          label="Place in the list"
          hint="The first price that matches a call counts."
          placeholder={shownRow || 'Before any wider price'}
          type="number"
          min={1}
          {...bind('row')}
        />
      </FieldRow>
      <Checkbox label="Other rates for large calls" {...bind('hasAbove')} />
      {values.hasAbove && (
        <>
          <FieldRow>
            <TextField
              label="If these meters"
              placeholder="inputTokens, cachedTokens"
              required
              {...bind('above.meters')}
            />
            <TextField
              label="Add up to more than"
              placeholder="200,000"
              required
              {...bind('above.count')}
            />
          </FieldRow>
          <LabelRowsField label="The whole call takes" {...ratesProps} {...bind('above.rates')} />
        </>
      )}
    </FormDialog>
  );
}

export function RemovePriceDialog({ list, row }: { list: PriceList; row: number }): ReactNode {
  const before = list.prices[row]!;
  const patterns = rowsOfCondition(before.when).map(({ name, value }) => `${name} ${value}`);
  return (
    <FormDialog
      title={`Remove the price for ${patterns.join(' and ') || 'every call'}?`}
      description="Its calls take the next price that matches. If there is none, their checks are refused as unpriced."
      submitLabel="Remove price"
      destructive
      done="Price removed"
      run={() => savePrice(list.id, { before })}
    />
  );
}
