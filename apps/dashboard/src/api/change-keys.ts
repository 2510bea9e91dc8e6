/** The Idempotency-Key of each change that has been sent and has not succeeded. */
const openKeys = new Map<string, string>();

/** The same until `closeKey`, so that trying again after a lost answer makes no twin. */
export function keyFor(change: string): string {
  // `randomUUID` is missing where the dashboard is served over plain HTTP.
  if (!openKeys.has(change)) {
    openKeys.set(change, crypto.getRandomValues(new Uint32Array(4)).join('-'));
  }
  return openKeys.get(change)!;
}

export function closeKey(change: string): void {
  openKeys.delete(change);
}

/** What is sent from another dialog or page is meant as another change. */
export function closeAllKeys(): void {
  openKeys.clear();
}
