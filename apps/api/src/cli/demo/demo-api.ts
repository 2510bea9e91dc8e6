/** The demo's client of Weir: it has no other way in than any user has. */
export class DemoApi {
  constructor(
    readonly url: string,
    private readonly token: string,
  ) {}

  async send<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    const response = await fetch(this.url + path, {
      method,
      headers: {
        authorization: `Bearer ${this.token}`,
        ...(body && { 'content-type': 'application/json' }),
      },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    return (text === '' ? undefined : JSON.parse(text)) as Answer;
  }

  /** What an earlier run made under this name and can still be used, or else a new one. */
  async ensure<Item extends { name: string; status?: string }>(
    path: string,
    fields: { name: string; tenantId?: string } & Record<string, unknown>,
  ): Promise<Item> {
    const query = new URLSearchParams({ q: fields.name });
    if (fields.tenantId) query.set('tenantId', fields.tenantId);
    const { items } = await this.send<{ items: Item[] }>('GET', `${path}?${query}`);
    const found = items.find(({ name, status }) => name === fields.name && status !== 'revoked');
    return found ?? this.send<Item>('POST', path, fields);
  }
}
