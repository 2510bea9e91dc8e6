// Prisma's schema engine in its WebAssembly build, which needs no download.
import { ColumnTypeEnum, bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import { PrismaPg } from '@prisma/adapter-pg';
import * as bindings from '@prisma/schema-engine-wasm/schema_engine_bg';
import { readFile } from 'node:fs/promises';

const CHAR = 18;
const TEXT = 25;
const TEXT_ARRAY = 1009;
/** Catalog types that adapter-pg cannot map: "char", "char"[] and name[]. */
const STAND_INS = new Map([
  [CHAR, TEXT],
  [1002, TEXT_ARRAY],
  [1003, TEXT_ARRAY],
]);
const standIn = (type) => STAND_INS.get(type) ?? type;

async function instantiate() {
  const glue = import.meta.resolve('@prisma/schema-engine-wasm/schema_engine_bg');
  const { instance } = await WebAssembly.instantiate(
    await readFile(new URL('schema_engine_bg.wasm', glue)),
    { './schema_engine_bg.js': bindings },
  );
  globalThis.PRISMA_WASM_PANIC_REGISTRY = { set_message: console.error };
  bindings.__wbg_set_wasm(instance.exports);
  instance.exports.__wbindgen_start();
}

/** Reads catalog types as text, and labels "char" columns as the engine requires. */
function catalogAdapters(pool) {
  const realTypesByRows = new WeakMap();
  const query = pool.query.bind(pool);
  pool.query = async (config, values) => {
    const getTypeParser = (type, format) => config.types.getTypeParser(standIn(type), format);
    const result = await query(
      config.types ? { ...config, types: { getTypeParser } } : config,
      values,
    );
    realTypesByRows.set(
      result.rows,
      result.fields.map((field) => field.dataTypeID),
    );
    for (const field of result.fields) field.dataTypeID = standIn(field.dataTypeID);
    return result;
  };

  return new (class extends PrismaPg {
    async connect() {
      const adapter = await super.connect();
      const queryRaw = adapter.queryRaw.bind(adapter);
      adapter.queryRaw = async (sql) => {
        const result = await queryRaw(sql);
        const realTypes = realTypesByRows.get(result.rows) ?? [];
        const columnTypes = result.columnTypes.map((type, column) =>
          realTypes[column] === CHAR ? ColumnTypeEnum.Character : type,
        );
        return { ...result, columnTypes };
      };
      return adapter;
    }
  })(pool);
}

/** The SQL that takes the pool's database to the schema, or undefined if they agree. */
export async function sqlToReach(schema, pool) {
  await instantiate();
  const engine = await bindings.SchemaEngine.new(
    { datamodels: [['schema.prisma', schema]] },
    () => {},
    bindMigrationAwareSqlAdapterFactory(catalogAdapters(pool)),
  );
  const files = [{ path: 'schema.prisma', content: schema }];
  const { exitCode, stdout } = await engine.diff({
    from: { tag: 'schemaDatasource', files, configDir: '.' },
    to: { tag: 'schemaDatamodel', files },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  return exitCode === 0 ? undefined : stdout;
}
