import type { ConfigChange } from '@weir/sdk';
import fs from 'node:fs';
import { EXIT, Failure } from '../failure';

const OWNER_ONLY = 0o600;
const LINE_START = '{"type":';

/** New secrets as lines of JSON. It is only added to, since it may hold the one copy of earlier ones. */
export class SecretsFile {
  private readonly descriptor: number;
  private readonly isRegular: boolean;

  /** Throws unless the file can be written, so open it before any secret is made. */
  constructor(private readonly path: string) {
    try {
      if (path === '-') throw new Error('Name a file');
      this.descriptor = fs.openSync(path, 'a+', OWNER_ONLY);
      const stats = fs.fstatSync(this.descriptor);
      this.isRegular = stats.isFile();
      if (!this.isRegular) return;
      const start = Buffer.alloc(LINE_START.length);
      fs.readSync(this.descriptor, start, { position: 0 });
      if (stats.size > 0 && start.toString() !== LINE_START)
        throw new Error('It holds something else');
      fs.fchmodSync(this.descriptor, OWNER_ONLY);
    } catch (error) {
      throw new Failure(
        `Cannot write secrets to ${path}: ${(error as Error).message}`,
        EXIT.misused,
      );
    }
  }

  add(issued: ConfigChange[]): void {
    const lines = issued.map(
      ({ type, tenant, externalId, secret }) =>
        `${JSON.stringify({ type, tenant, externalId, secret })}\n`,
    );
    try {
      fs.appendFileSync(this.descriptor, lines.join(''));
      if (this.isRegular) fs.fsyncSync(this.descriptor);
    } catch (error) {
      const remedy = 'The changes were made. Rotate the new keys, and make the new webhooks again.';
      throw new Failure(
        `Cannot write secrets to ${this.path}: ${(error as Error).message}\n${remedy}`,
        EXIT.refused,
      );
    }
  }
}
