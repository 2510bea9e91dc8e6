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

  /** The least busy tenants' come first, and those past `MAX_RECENT` are forgotten. */
  take(): Item[] {
    const tenants = [...this.byTenant.values()].sort((one, other) => one.size - other.size);
    this.byTenant.clear();
    return tenants.flatMap((items) => [...items.values()]).slice(0, MAX_RECENT);
  }
}
