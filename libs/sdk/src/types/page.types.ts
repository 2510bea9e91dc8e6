export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export interface PageQuery {
  /** 1 to 1000. Default 50. */
  pageSize?: number;
  cursor?: string;
  /** Text to search for. */
  q?: string;
}

export interface TenantPageQuery extends PageQuery {
  tenantId?: string;
}
