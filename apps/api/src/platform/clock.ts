/** The process's time. Decisions use Redis's, unless a test's clock overrides it. */
export class Clock {
  readonly overridesRedis: boolean = false;

  nowMs(): number {
    return Date.now();
  }

  now(): Date {
    return new Date(this.nowMs());
  }
}
