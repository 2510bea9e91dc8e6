import { DISK_FULL } from '../postgres/postgres-away';

export class DiskFull extends Error {
  readonly code = DISK_FULL;

  constructor() {
    super('The disk of WEIR_DATA_DIR is full');
  }
}

/** Whether the embedded database is held up by a full disk. */
export class DiskSpace {
  private full = false;
  private readonly waiters = new Set<(error: DiskFull) => void>();

  get isFull(): boolean {
    return this.full;
  }

  set isFull(full: boolean) {
    this.full = full;
    if (full) for (const reject of this.waiters) reject(new DiskFull());
  }

  /** Rejects at once if the disk is or becomes full. Work that has begun goes on when it can. */
  unlessFull<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.full) return Promise.reject(new DiskFull());
    return new Promise((resolve, reject) => {
      this.waiters.add(reject);
      void work()
        .then(resolve, reject)
        .finally(() => this.waiters.delete(reject));
    });
  }
}
