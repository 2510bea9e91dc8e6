import type { Plan, PriceList, Tenant } from '@weir/contracts';
import type { ReactNode } from 'react';
import { call } from '../api/api.client';
import { ClashChoices } from '../edits/clash.choices';
import { useEdit } from '../edits/edit.hook';
import { detailHref } from '../search/resource.link';
import { type Bind, ErrorNotice, FormDialog, SelectField, TextField, useFields } from '../ui';
import { usePriceLists } from './price-list.link';

const DESCRIPTION = 'It prices the calls of the plans and tenants that you give it to.';

type ListValues = Record<'name' | 'meter' | 'externalId', string>;

function fieldsOf({ name, meter, externalId }: ListValues): Pick<PriceList, keyof ListValues> {
  return { name, meter: meter.trim(), externalId: externalId.trim() || undefined };
}

function ListFields({ bind, list }: { bind: Bind<ListValues>; list?: PriceList }): ReactNode {
  const isRecounted = list && bind('meter').value.trim() !== list.meter;
  return (
    <>
      <TextField label="Name" required {...bind('name')} />
      <TextField
        label="Meter"
        hint={
          isRecounted
            ? `Rates keep their figures, and budgets in ${list.meter} stop counting these calls.`
            : 'What prices are in, and budgets count: microUsd for dollars, or a word such as credits.'
        }
        required
        {...bind('meter')}
      />
      <TextField label="External id" hint="Its name in an applied file." {...bind('externalId')} />
    </>
  );
}

export function NewPriceListDialog(): ReactNode {
  const [values, bind] = useFields({ name: '', meter: 'microUsd', externalId: '' });
  return (
    <FormDialog
      title="New price list"
      description={DESCRIPTION}
      submitLabel="Create price list"
      done="Price list created"
      run={() => call('createPriceList', { body: fieldsOf(values) })}
      goTo={({ id }) => detailHref('price-list', id)}
    >
      <ListFields bind={bind} />
    </FormDialog>
  );
}

/** Edits all but the prices. */
export function EditPriceListDialog({ list }: { list: PriceList }): ReactNode {
  const { name, meter, externalId = '' } = list;
  const [values, bind] = useFields({ name, meter, externalId });
  const edit = useEdit('priceList', list, () => fieldsOf(values));
  return (
    <FormDialog
      title={`Edit ${name}`}
      description={DESCRIPTION}
      submitLabel="Save"
      done="Price list saved"
      run={() => edit.save(({ name, meter, externalId = null }) => ({ name, meter, externalId }))}
    >
      <ListFields bind={bind} list={list} />
      <ClashChoices edit={edit} />
    </FormDialog>
  );
}

export function DeletePriceListDialog({ list: { id, name } }: { list: PriceList }): ReactNode {
  return (
    <FormDialog
      title={`Delete ${name}?`}
      description="Its prices are gone for good. Take it off its plans and tenants first."
      submitLabel="Delete price list"
      destructive
      done="Price list deleted"
      run={() => call('deletePriceList', { id })}
      goTo={() => '/price-lists/'}
    />
  );
}

const CHOICES = {
  tenant: { none: "Its plan's, if that has one", hint: 'For the calls of all its keys.' },
  plan: {
    none: 'None',
    hint: 'For the tenants on this plan that have none of their own. A key goes by its tenant.',
  },
};

export function ChoosePriceListDialog({
  kind,
  of,
}: {
  kind: 'tenant' | 'plan';
  of: Plan | Tenant;
}): ReactNode {
  const [values, bind] = useFields({ priceListId: of.priceListId ?? '' });
  const edit = useEdit(kind, of, () => ({ priceListId: values.priceListId || undefined }));
  const { data, error } = usePriceLists();
  const options = (data?.items ?? []).map(
    ({ id, name, meter }) => [id, `${name}, in ${meter}`] as const,
  );
  return (
    <FormDialog
      title={`Price list of ${of.name}`}
      description="It applies from the next call. A check that it has no rate for is refused."
      submitLabel="Save"
      done="Price list saved"
      waiting={!data}
      run={() => edit.save(({ priceListId = null }) => ({ priceListId }))}
    >
      <SelectField
        label="Price list"
        hint={CHOICES[kind].hint}
        options={[['', CHOICES[kind].none], ...options]}
        {...bind('priceListId')}
      />
      <ErrorNotice error={error} />
      <ClashChoices edit={edit} />
    </FormDialog>
  );
}
