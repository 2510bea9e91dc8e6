/** Socket errors, Postgres's classes for connection, deadlock, resources and shutdown, and Prisma's own. */
const AWAY_CODE =
  /^(ECONN\w+|ETIMEDOUT|EPIPE|E\w+UNREACH|ENOTFOUND|EAI_AGAIN|(08|40|53|57)\w{3}|P10(01|02|08|17)|P20(24|28|34|37))$/;
/** pg gives no code to these. */
const AWAY_MESSAGE =
  /Connection terminated|timeout exceeded when trying|Query read timeout|not queryable|Can't reach database|closed the connection/;

interface DriverError {
  code?: unknown;
  originalCode?: unknown;
  message?: unknown;
  cause?: unknown;
  meta?: { driverAdapterError?: unknown };
}

/** Whether an error means that Postgres cannot be used now, rather than that a query is wrong. */
export function isPostgresAway(error: unknown): boolean {
  if (typeof error !== 'object' || error === null) return false;
  const { code, originalCode, message, cause, meta } = error as DriverError;
  return (
    AWAY_CODE.test(String(originalCode ?? code)) ||
    AWAY_MESSAGE.test(String(message)) ||
    isPostgresAway(meta?.driverAdapterError ?? cause)
  );
}
