/** Socket errors, Postgres's classes for connection, deadlock, resources and shutdown, and Prisma's own. */
const AWAY_CODE =
  /^(ECONN\w+|ETIMEDOUT|EPIPE|E\w+UNREACH|ENOTFOUND|EAI_AGAIN|(08|40|53|57)\w{3}|25006|P10(01|02|08|17)|P20(24|28|34|37))$/;
/** pg gives no code to these, and a missing socket has the code of any missing file. */
const AWAY_MESSAGE =
  /Connection terminated|timeout exceeded when trying|Query read timeout|not queryable|Can't reach database|closed the connection|connect ENOENT/;

export type WriteRefusal = 'read-only' | 'full';

const WRITE_REFUSALS = new Map<string, WriteRefusal>([
  ['25006', 'read-only'],
  ['53100', 'full'],
]);

interface DriverError {
  code?: unknown;
  originalCode?: unknown;
  message?: unknown;
  cause?: unknown;
  meta?: { driverAdapterError?: unknown };
}

/** An error and those that Prisma or pg wrapped in it. */
function layersOf(error: unknown): { code: string; message: string }[] {
  if (typeof error !== 'object' || error === null) return [];
  const { code, originalCode, message, cause, meta } = error as DriverError;
  return [
    { code: String(originalCode ?? code), message: String(message) },
    ...layersOf(meta?.driverAdapterError ?? cause),
  ];
}

/** Whether an error means that Postgres cannot be used now, rather than that a query is wrong. */
export function isPostgresAway(error: unknown): boolean {
  return layersOf(error).some(
    ({ code, message }) => AWAY_CODE.test(code) || AWAY_MESSAGE.test(message),
  );
}

/** Why a server that does answer took no write, if that is what an error says. */
export function writeRefusalOf(error: unknown): WriteRefusal | undefined {
  return layersOf(error).flatMap(({ code }) => WRITE_REFUSALS.get(code) ?? [])[0];
}
