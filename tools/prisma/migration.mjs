// `check` fails if the migrations and schema.prisma differ; `new NAME` writes the difference.
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import pg from 'pg';
import { root } from '../run-program.mjs';
import { sqlToReach } from './schema-engine.mjs';

const migrationsDir = path.join(root, 'prisma/migrations');

async function missingSql() {
  const db = await PGlite.create();
  const entries = await fs.readdir(migrationsDir, { recursive: true });
  for (const file of entries.filter((entry) => entry.endsWith('.sql')).sort()) {
    await db.exec(await fs.readFile(path.join(migrationsDir, file), 'utf8'));
  }
  const socketDir = await fs.mkdtemp(path.join(os.tmpdir(), 'weir-'));
  const server = new PGLiteSocketServer({ db, path: path.join(socketDir, '.s.PGSQL.5432') });
  await server.start();
  const pool = new pg.Pool({ host: socketDir, port: 5432, user: 'postgres', max: 1 });
  try {
    return await sqlToReach(
      await fs.readFile(path.join(root, 'prisma/schema.prisma'), 'utf8'),
      pool,
    );
  } finally {
    await pool.end();
    await server.stop();
    await db.close();
    await fs.rm(socketDir, { recursive: true });
  }
}

const [command, name = ''] = process.argv.slice(2);
if (command === 'new' && !/^[a-z0-9_]+$/.test(name)) {
  console.error('Name the migration in snake_case: npm run migration:new -- add_key_notes');
  process.exit(2);
}

const sql = await missingSql();
if (sql === undefined) {
  console.log('The migrations match schema.prisma.');
} else if (command === 'new') {
  const stamp = new Date().toISOString().replace(/\D/g, '').slice(0, 14);
  const dir = path.join(migrationsDir, `${stamp}_${name}`);
  await fs.mkdir(dir);
  await fs.writeFile(path.join(dir, 'migration.sql'), sql);
  console.log(`Wrote ${path.relative(root, dir)}`);
} else {
  console.error(`schema.prisma has changes that no migration makes:\n${sql}`);
  process.exit(1);
}
