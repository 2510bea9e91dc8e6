import type { CallOptions, ChangeOptions } from '../options';
import { segment } from '../transport/transport';
import type * as Api from '../types';
import { Collection, EditableCollection, OwnerCollection, paginate } from './collection';

export class Tenants extends OwnerCollection<
  Api.Tenant,
  Api.TenantQuery,
  Api.CreateTenant,
  Api.UpdateTenant
> {
  /** With `revokeKeys`, its keys are revoked in the same change. */
  override async delete(
    id: string,
    { revokeKeys, ...options }: ChangeOptions & { revokeKeys?: boolean } = {},
  ): Promise<void> {
    await this.transport.change('DELETE', this.pathOf(id), { query: { revokeKeys } }, options);
  }

  /** Replaces each value by a token wherever Weir has stored it, and answers the tokens. */
  async erase(
    id: string,
    fields: { labels: Api.LabelsInput },
    options?: ChangeOptions,
  ): Promise<{ labels: Api.Labels }> {
    return this.transport.change('POST', this.pathOf(id, 'erase'), { body: fields }, options);
  }

  /** A link to the tenant's own page. It works once, within 10 minutes, so redirect to it at once. */
  async portalLink(
    id: string,
    fields?: Api.CreatePortalLink,
    options?: ChangeOptions,
  ): Promise<Api.PortalLink> {
    return this.transport.change(
      'POST',
      this.pathOf(id, 'portal-links'),
      { body: fields },
      options,
    );
  }

  /** The links and sessions that still work, newest first. */
  portalLinks(
    id: string,
    query?: Omit<Api.PageQuery, 'q'>,
    options?: CallOptions,
  ): AsyncIterableIterator<Api.LivePortalLink> {
    return paginate(this.transport, this.pathOf(id, 'portal-links'), query, options);
  }

  /** Ends all of the tenant's links and sessions. */
  async withdrawPortalLinks(id: string, options?: ChangeOptions): Promise<void> {
    const path = this.pathOf(id, 'portal-links');
    await this.transport.change('DELETE', path, {}, options);
  }

  /** Ends one link, or the session that it opened. */
  async withdrawPortalLink(linkId: string, options?: ChangeOptions): Promise<void> {
    const path = `/v1/portal-links/${segment(linkId)}`;
    await this.transport.change('DELETE', path, {}, options);
  }
}

export class Keys extends OwnerCollection<
  Api.Key,
  Api.KeyQuery,
  Api.CreateKey,
  Api.UpdateKey,
  Api.IssuedKey
> {
  /** For good. To stop a key for a while, update its `status` to `disabled`. */
  async revoke(id: string, options?: ChangeOptions): Promise<Api.Key> {
    return this.transport.change('POST', this.pathOf(id, 'revoke'), {}, options);
  }

  /** Issues a new secret. The old one works for `graceMs` more (default 0). */
  async rotate(
    id: string,
    rotation?: { graceMs?: number },
    options?: ChangeOptions,
  ): Promise<Api.IssuedKey> {
    return this.transport.change('POST', this.pathOf(id, 'rotate'), { body: rotation }, options);
  }

  /** Imports rows, or the text of a CSV file: all or none. */
  import(
    rows: Api.ImportRow[] | string,
    query?: Api.ImportQuery,
    options?: CallOptions,
  ): Promise<Api.ImportResult> {
    const content =
      typeof rows === 'string'
        ? { body: rows, contentType: 'text/csv' }
        : { body: JSON.stringify(rows) };
    const path = `${this.path}/import`;
    return this.transport.send({ ...options, ...content, method: 'POST', path, query });
  }
}

export class Plans extends EditableCollection<
  Api.Plan,
  Api.PlanQuery,
  Api.CreatePlan,
  Api.UpdatePlan
> {
  /** Newest first. */
  versions(
    id: string,
    query?: Api.PageQuery,
    options?: CallOptions,
  ): AsyncIterableIterator<Api.PlanVersion> {
    return paginate(this.transport, this.pathOf(id, 'versions'), query, options);
  }

  /** Replays the last 24 hours of demand against `limits`, changing nothing. */
  async preview(id: string, limits: Api.LimitInput[], options?: CallOptions): Promise<Api.Preview> {
    return this.transport.post(this.pathOf(id, 'preview'), { limits }, options);
  }
}

/** A listing leaves out each list's prices. */
export class PriceLists extends Collection<
  Api.PriceListSummary,
  Api.PriceListQuery,
  Api.CreatePriceList,
  Api.PriceList
> {
  async get(id: string, options?: CallOptions): Promise<Api.PriceList> {
    return this.transport.get(this.pathOf(id), {}, options);
  }

  /** `prices` replaces them all. */
  async update(
    id: string,
    fields: Api.UpdatePriceList,
    options?: ChangeOptions,
  ): Promise<Api.PriceList> {
    return this.transport.change('PATCH', this.pathOf(id), { body: fields }, options);
  }

  /** Newest first. */
  versions(
    id: string,
    query?: Omit<Api.PageQuery, 'q'>,
    options?: CallOptions,
  ): AsyncIterableIterator<Api.PriceListVersion> {
    return paginate(this.transport, this.pathOf(id, 'versions'), query, options);
  }

  /** What the list had no rate for in the last 30 days. */
  async unpriced(id: string, options?: CallOptions): Promise<{ items: Api.UnpricedCalls[] }> {
    return this.transport.get(this.pathOf(id, 'unpriced'), {}, options);
  }
}

export class AccessTokens extends Collection<
  Api.AccessToken,
  Api.AccessTokenQuery,
  Api.CreateAccessToken,
  Api.IssuedAccessToken
> {
  async get(id: string, options?: CallOptions): Promise<Api.AccessToken> {
    return this.transport.get(this.pathOf(id), {}, options);
  }
}

export class Operators extends EditableCollection<
  Api.Operator,
  Api.MadeByQuery,
  Api.InviteOperator,
  Api.UpdateOperator,
  Api.Invitation
> {
  /** Deletes an operator, and ends the access tokens, webhooks and operators named: all or none. */
  async remove(id: string, withdraw: string[], options?: ChangeOptions): Promise<void> {
    await this.transport.change('POST', this.pathOf(id, 'remove'), { body: { withdraw } }, options);
  }

  /** A new invitation or password-reset link. */
  async renewLink(id: string, options?: ChangeOptions): Promise<Api.Invitation> {
    return this.transport.change('POST', this.pathOf(id, 'link'), {}, options);
  }
}

export class Webhooks extends EditableCollection<
  Api.Webhook,
  Api.MadeByQuery,
  Api.CreateWebhook,
  Api.UpdateWebhook,
  Api.IssuedWebhook
> {
  /** Gives it a new secret. The old one signs too for `graceMs`, by default a day. */
  async rotate(
    id: string,
    rotation?: { graceMs?: number },
    options?: ChangeOptions,
  ): Promise<Api.IssuedWebhook> {
    return this.transport.change('POST', this.pathOf(id, 'rotate'), { body: rotation }, options);
  }

  /** Sends a test event now. */
  async test(id: string, options?: CallOptions): Promise<Api.Delivery> {
    return this.transport.post(this.pathOf(id, 'test'), {}, options);
  }

  /** Sends one failed delivery again, or all of them. */
  async resend(
    id: string,
    which?: { deliveryId?: string },
    options?: ChangeOptions,
  ): Promise<{ count: number }> {
    return this.transport.change('POST', this.pathOf(id, 'resend'), { body: which }, options);
  }

  /** Newest first. */
  deliveries(
    id: string,
    query?: Api.DeliveryQuery,
    options?: CallOptions,
  ): AsyncIterableIterator<Api.Delivery> {
    return paginate(this.transport, this.pathOf(id, 'deliveries'), query, options);
  }
}
