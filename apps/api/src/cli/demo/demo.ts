import type { INestApplicationContext } from '@nestjs/common';
import type { Operator, Page, PortalLink, Tenant } from '@weir/contracts';
import path from 'node:path';
import { Links } from '../../manage/operators/links.service';
import { newSecret } from '../../platform/ids';
import { Jobs } from '../../platform/jobs/jobs';
import { Settings, StartupError } from '../../platform/settings';
import { DemoApi } from './demo-api';
import { createSampleData } from './sample-data';
import { TENANTS } from './samples';
import { startTraffic, TRAFFIC_MINUTES } from './traffic';

const OPERATOR = { email: 'admin@example.com', name: 'Demo admin', role: 'admin' };

/** The settings with a data folder of the demo's own, and an access token to fill it with. */
export function demoSettings(settings: Settings): Settings {
  if (!settings.embedded) {
    throw new StartupError(
      '--demo does not put sample data in a real database: unset DATABASE_URL and REDIS_URL',
    );
  }
  const { env } = settings;
  return new Settings(
    {
      ...env,
      WEIR_DATA_DIR: path.join(env.WEIR_DATA_DIR, 'demo'),
      WEIR_ADMIN_TOKEN: env.WEIR_ADMIN_TOKEN ?? newSecret('wt'),
    },
    settings.asset('.'),
  );
}

async function operatorId(api: DemoApi): Promise<string> {
  const { items } = await api.send<Page<Operator>>('GET', `/v1/operators?q=${OPERATOR.email}`);
  const found = items.find(({ email }) => email === OPERATOR.email);
  return (found ?? (await api.send<Operator>('POST', '/v1/operators', OPERATOR))).id;
}

async function portalLink(api: DemoApi): Promise<string> {
  const { id } = await api.ensure<Tenant>('/v1/tenants', TENANTS[0]!.fields);
  const fields = { keys: { max: 3 }, returnUrl: api.url };
  return (await api.send<PortalLink>('POST', `/v1/tenants/${id}/portal-links`, fields)).url;
}

/** Fills a listening Weir with samples, starts their traffic, and answers what to tell the user. */
export async function startDemo(app: INestApplicationContext, url: string): Promise<string> {
  const { env } = app.get(Settings);
  const admin = new DemoApi(url, env.WEIR_ADMIN_TOKEN!);
  const { senders, enforceToken, trialSecret } = await createSampleData(admin);
  startTraffic(new DemoApi(url, enforceToken), senders, app.get(Jobs));
  const link = await app.get(Links).signInLink(await operatorId(admin), url);

  return `

Sample keys are calling Weir for the next ${TRAFFIC_MINUTES} minutes. Their data is in ${env.WEIR_DATA_DIR}.

Open the dashboard (the link signs you in, once):
  ${link}

See what a customer sees (once, within 10 minutes):
  ${await portalLink(admin)}

Make a call of your own. The fourth in a row is answered 429:
  curl -i ${url}/v1/check -H 'Authorization: Bearer ${enforceToken}' -H 'Content-Type: application/json' -d '{"key":"${trialSecret}"}'
`;
}
