import { PGlite } from '@electric-sql/pglite';
import fs from 'node:fs';
import path from 'node:path';
import { migrate } from '../../apps/api/src/upgrade/migrations';

/** Makes an embedded database that has Weir's tables and nothing in them. That takes seconds. */
export async function makeEmptyDatabase(): Promise<string> {
  const dir = fs.mkdtempSync(path.join(process.env.TEST_SCRATCH_DIR, 'empty-'));
  const db = await PGlite.create(dir);
  const query = async (text: string, values?: unknown[]) =>
    values ? db.query(text, values) : (await db.exec(text)).at(-1);
  await migrate({ query, on() {}, off() {} } as never, 'public', 'prisma/migrations', console);
  await db.close();
  return dir;
}
