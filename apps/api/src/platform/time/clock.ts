/**
 * The time that everything goes by: the stores', once there are any, so that a machine whose own
 * clock is wrong moves and deletes nothing by it. A test's clock overrides Redis's too.
 */
export class Clock {
  readonly overridesRedis: boolean = false;
  private source = { nowMs: (): number => Date.now() };

  follow(source: { nowMs(): number }): void {
    this.source = source;
  }

  nowMs(): number {
    return this.source.nowMs();
  }

  now(): Date {
    return new Date(this.nowMs());
  }
}
