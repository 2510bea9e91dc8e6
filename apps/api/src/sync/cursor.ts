/** Which entries of one epoch Postgres has: all up to `seq`, and some beyond. */
export class Cursor {
  readonly beyond: Set<number>;

  constructor(
    public seq: number = 0,
    beyond: number[] = [],
  ) {
    this.beyond = new Set(beyond);
  }

  has(seq: number): boolean {
    return seq <= this.seq || this.beyond.has(seq);
  }

  add(seq: number): void {
    this.beyond.add(seq);
    while (this.beyond.delete(this.seq + 1)) this.seq += 1;
  }
}
