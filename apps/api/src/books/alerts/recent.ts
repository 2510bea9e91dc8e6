/** Of all tenants together, for one look. */
export const MAX_RECENT = 1000;

/** What tenants' calls have just done. It is only a short cut: a sweep finds all that this leaves out. */
export class Recent<Item> {
  private readonly byTenant = new Map<string, Map<string, Item>>();

  hasRoomFor(tenantId: string): boolean {
    return (this.byTenant.get(tenantId)?.size ?? 0) < MAX_RECENT;
  }

  note(tenantId: string, id: string, item: Item): void {
    if (!this.hasRoomFor(tenantId)) return;
    const items = this.byTenant.get(tenantId) ?? new Map<string, Item>();
    this.byTenant.set(tenantId, items.set(id, item));
  }

  noteAll(others: Recent<Item>): void {
    for (const [tenantId, items] of others.byTenant) {
      for (const [id, item] of items) this.note(tenantId, id, item);
    }
  }

  /**
   * Those of the least busy tenants, as many as fit in `MAX_RECENT`, where an item counts once for each
   * webhook that wants it. The others are forgotten.
   */
  take(webhooksOf: (tenantId: string) => number): Item[] {
    const tenants = [...this.byTenant]
      .map(([tenantId, items]) => ({ items, work: items.size * webhooksOf(tenantId) }))
      .filter(({ work }) => work > 0)
      .sort((one, other) => one.work - other.work);
    this.byTenant.clear();
    let room = MAX_RECENT;
    return tenants.flatMap(({ items, work }) => ((room -= work) < 0 ? [] : [...items.values()]));
  }
}
