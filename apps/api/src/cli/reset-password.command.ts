import { SYSTEM } from '../catalog/changes/audit-entry';
import { Changes } from '../catalog/changes/changes.service';
import { Links } from '../manage/operators/links.service';
import { operatorsWithEmail, PLATFORM_ADMINS } from '../manage/operators/operator-checks';
import { showOperator } from '../manage/operators/operator.view';
import { Log } from '../platform/log';
import { Database } from '../platform/postgres/database';
import { readSettings, type Settings, StartupError } from '../platform/settings';
import { Clock } from '../platform/time/clock';
import { install } from '../upgrade/install';

const MAX_ADMINS_SHOWN = 20;

function localUrl({ env: { HOST, PORT } }: Settings): string {
  const host = HOST === '0.0.0.0' || HOST === '::' ? '127.0.0.1' : HOST;
  return `http://${host.includes(':') ? `[${host}]` : host}:${PORT}`;
}

async function noSuchOperator({ prisma }: Database): Promise<StartupError> {
  const admins = await prisma.operator.findMany({
    where: PLATFORM_ADMINS,
    take: MAX_ADMINS_SHOWN,
  });
  const help = admins.length
    ? `The platform's admins are: ${admins.map(({ email }) => email).join(', ')}`
    : 'The platform has no admin here: use the DATABASE_URL or WEIR_DATA_DIR that Weir runs with.';
  return new StartupError(`No operator has this email address. ${help}`);
}

export async function printPasswordLink(email: string, distDir: string): Promise<void> {
  const settings = readSettings(process.env, distDir);
  const database = await Database.open(settings, new Log(settings), install);
  try {
    const [operator] = await operatorsWithEmail(database.prisma, email.toLowerCase());
    if (!operator) throw await noSuchOperator(database);

    const clock = new Clock();
    const links = new Links(database, clock, settings);
    // A link changes nothing that a decision goes by.
    const changes = new Changes(database, { obeyChanges: async () => true }, clock);
    const { value } = await changes.commit(SYSTEM, (draft) =>
      links.renew(draft, SYSTEM, showOperator(operator), localUrl(settings)),
    );
    console.log(
      `Set a new password at ${value.link}\nIt works once, until ${value.linkExpiresAt}.`,
    );
  } finally {
    await database.close();
  }
}
