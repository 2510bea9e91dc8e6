import type { CallOptions, ChangeOptions } from '../options';
import { segment, type Transport } from '../transport/transport';
import type {
  Balance,
  Grant,
  GrantedBalance,
  GrantQuery,
  GrantRequest,
  Holds,
  LabelsInput,
  Page,
  PageQuery,
} from '../types';
import { parametersOf } from './label-parameters';

/** Every item of a list, fetching a page only when the one before has been read. */
export async function* paginate<Item>(
  transport: Transport,
  path: string,
  query: PageQuery = {},
  options?: CallOptions,
): AsyncIterableIterator<Item> {
  let { cursor } = query;
  do {
    const page = await transport.get<Page<Item>>(path, { ...query, cursor }, options);
    yield* page.items;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
}

export class Listing<Item, Query extends PageQuery> {
  constructor(
    protected readonly transport: Transport,
    protected readonly path: string,
  ) {}

  /** Every match, for `for await`. */
  list(query?: Query, options?: CallOptions): AsyncIterableIterator<Item> {
    return paginate(this.transport, this.path, query, options);
  }

  /** One page, and the cursor of the next. */
  page(query?: Query, options?: CallOptions): Promise<Page<Item>> {
    return this.transport.get(this.path, query, options);
  }
}

export class Collection<
  Item,
  Query extends PageQuery,
  Create extends object,
  Created = Item,
> extends Listing<Item, Query> {
  create(fields: Create, options?: ChangeOptions): Promise<Created> {
    return this.transport.change('POST', this.path, { body: fields }, options);
  }

  async delete(id: string, options?: ChangeOptions): Promise<void> {
    await this.transport.change('DELETE', this.pathOf(id), {}, options);
  }

  protected pathOf(id: string, action?: string): string {
    return `${this.path}/${segment(id)}${action ? `/${action}` : ''}`;
  }
}

export class EditableCollection<
  Item,
  Query extends PageQuery,
  Create extends object,
  Update extends object,
  Created = Item,
> extends Collection<Item, Query, Create, Created> {
  async get(id: string, options?: CallOptions): Promise<Item> {
    return this.transport.get(this.pathOf(id), {}, options);
  }

  /** Replaces each given field whole. `null` clears one. */
  async update(id: string, fields: Update, options?: ChangeOptions): Promise<Item> {
    return this.transport.change('PATCH', this.pathOf(id), { body: fields }, options);
  }
}

export interface LabelledOptions extends CallOptions {
  /** Chooses among the balances of a limit with `per`. */
  labels?: LabelsInput;
}

/** Keys or tenants: what has limits, and so balances. */
export class OwnerCollection<
  Item,
  Query extends PageQuery,
  Create extends object,
  Update extends object,
  Created = Item,
> extends EditableCollection<Item, Query, Create, Update, Created> {
  /** With `labels`, the balances that such a call would meet. */
  async balance(id: string, { labels, ...options }: LabelledOptions = {}): Promise<Balance> {
    return this.transport.get(this.pathOf(id, 'balance'), parametersOf({ labels }), options);
  }

  async holds(id: string, options?: CallOptions): Promise<Holds> {
    return this.transport.get(this.pathOf(id, 'holds'), {}, options);
  }

  /** Adds to a budget's current period, or takes from it. */
  async grant(id: string, grant: GrantRequest, options?: CallOptions): Promise<GrantedBalance> {
    return this.transport.post(this.pathOf(id, 'grants'), grant, { ...options, repeatable: true });
  }

  /** Takes back what is left of a grant. Again, it answers the same. */
  async voidGrant(id: string, grantId: string, options?: CallOptions): Promise<{ voided: number }> {
    const path = this.pathOf(id, `grants/${segment(grantId)}/void`);
    return this.transport.post(path, {}, { ...options, repeatable: true });
  }

  /** Newest first. */
  grants(id: string, query?: GrantQuery, options?: CallOptions): AsyncIterableIterator<Grant> {
    return paginate(this.transport, this.pathOf(id, 'grants'), query, options);
  }

  /** Refills a bucket or a calendar budget. */
  async reset(
    id: string,
    limitName: string,
    { labels, ...options }: LabelledOptions & ChangeOptions = {},
  ): Promise<Balance> {
    return this.transport.change(
      'POST',
      this.pathOf(id, 'reset'),
      { body: { limitName, labels } },
      options,
    );
  }
}
