import pg from 'pg';

export interface ConnectionConfig extends pg.ClientConfig {
  /** The schema that DATABASE_URL asks for. */
  schema?: string;
  /** Told of each statement that fails. */
  onFailure?: (error: unknown) => void;
}

type Statement = string | pg.QueryConfig;

interface SessionFacts {
  pid: number;
  readOnly: boolean;
  defaultSchema: string | null;
  installedIn: string[];
}

const SESSION_FACTS = `
  SELECT pg_backend_pid() AS pid, current_setting('transaction_read_only')::boolean AS "readOnly",
    current_schema() AS "defaultSchema",
    ARRAY(SELECT nspname::text FROM pg_class
      JOIN pg_namespace ON pg_namespace.oid = relnamespace
      JOIN pg_attribute ON attrelid = pg_class.oid AND attname = 'signing_key'
      WHERE relname = 'installation') AS "installedIn"`;

/**
 * `query_timeout` only stops the client from waiting. Postgres must end the statement a little
 * sooner, or it would keep its backend while the pool opens another.
 */
const SERVER_SHARE_OF_TIMEOUT = 0.95;

const BEGIN = /^\s*(BEGIN|START TRANSACTION)\b/i;
const VACUUM = /^(\s*VACUUM\s+(?:\(.*?\))?)(.+)$/is;

/** An installation in `public` stays there, rather than be hidden by an empty one elsewhere. */
function chooseSchema(asked: string | undefined, facts: SessionFacts): string {
  const wanted = asked ?? facts.defaultSchema ?? 'public';
  const { installedIn } = facts;
  return !installedIn.includes(wanted) && installedIn.includes('public') ? 'public' : wanted;
}

/**
 * A connection on which every statement runs in UTC and in Weir's schema, whatever the server's
 * defaults. Behind a pooler a session is not its own, so it sets them anew in each transaction.
 */
export class Connection extends pg.Client {
  readonly openedAt = performance.now();
  schema = 'public';
  readOnly = false;
  used = false;
  /** Cleared when it may have been left inside a transaction. */
  reusable = true;
  /** As the server, or a pooler in its place, announced it. */
  declare private readonly processID: number;
  /** Set only behind a pooler. */
  private localSettings?: string;
  private lastStatement: Promise<unknown> = Promise.resolve();

  constructor(private readonly config: ConnectionConfig = {}) {
    super(config);
  }

  get isBehindPooler(): boolean {
    return this.localSettings !== undefined;
  }

  /** Call it once, before any other statement. */
  async setUp(): Promise<void> {
    const facts = (await super.query<SessionFacts>(SESSION_FACTS)).rows[0]!;
    this.schema = chooseSchema(this.config.schema, facts);
    this.readOnly = facts.readOnly;
    const timeoutMs = this.config.query_timeout ?? 0;
    const settings = [
      `TimeZone = 'UTC'`,
      `DateStyle = 'ISO'`,
      `search_path = ${pg.escapeIdentifier(this.schema)}`,
      `statement_timeout = ${Math.ceil(timeoutMs * SERVER_SHARE_OF_TIMEOUT)}`,
      // Frees the locks of a process that was cut off in the middle of a transaction.
      `idle_in_transaction_session_timeout = '15s'`,
      // Left to pile up, the pages of a large write reach the disk at once and stall every commit.
      `backend_flush_after = '512kB'`,
    ];
    const setAll = (command: string): string =>
      settings.map((setting) => `${command} ${setting}`).join('; ');
    if (facts.pid === this.processID) await super.query(setAll('SET'));
    else this.localSettings = setAll('SET LOCAL');
  }

  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- It stands for all of pg's overloads.
  override query(statement: any, values?: any, callback?: any): any {
    const result = this.inTurn(() =>
      this.localSettings
        ? this.sendThroughPooler(statement, values)
        : super.query(statement, values),
    );
    const watched = result.catch((error: unknown) => {
      this.config.onFailure?.(error);
      throw error;
    });
    return callback ? void watched.then((rows) => callback(undefined, rows), callback) : watched;
  }

  /** pg wants one statement at a time, and Prisma loads a transaction's relations side by side. */
  private inTurn(send: () => Promise<pg.QueryResult>): Promise<pg.QueryResult> {
    const result = this.lastStatement.then(send);
    this.lastStatement = result.catch(() => {});
    return result;
  }

  private async sendThroughPooler(
    statement: Statement,
    values?: unknown[],
  ): Promise<pg.QueryResult> {
    if (this.getTransactionStatus() !== 'I') return super.query(statement, values);
    const text = typeof statement === 'string' ? statement : statement.text;
    if (BEGIN.test(text)) return super.query(`${text}; ${this.localSettings}`);

    // It cannot run in a transaction, so its tables are named in full.
    const [, vacuum, tables] = VACUUM.exec(text) ?? [];
    if (tables) {
      const schema = pg.escapeIdentifier(this.schema);
      return super.query(`${vacuum} ${tables.split(',').map((table) => `${schema}.${table}`)}`);
    }

    try {
      await super.query(`BEGIN; ${this.localSettings}`);
      const result = await super.query(statement, values);
      await super.query('COMMIT');
      return result;
    } catch (error) {
      if (error instanceof pg.DatabaseError) await super.query('ROLLBACK').catch(() => {});
      else this.reusable = false;
      throw error;
    }
  }
}
