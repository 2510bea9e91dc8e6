import { Weir } from '@weir/sdk';
import { setTimeout } from 'node:timers/promises';
import { createGateway } from './gateway';
import { limitsOf, limitsSharing } from './limits';
import { createModel } from './model';
import { PRICE_LIST } from './price-list';

const weir = new Weir();
const priceList = await weir.priceLists.create(PRICE_LIST);
const organisation = await weir.tenants.create({
  name: 'Example organisation',
  priceListId: priceList.id,
  limits: [
    ...limitsOf({ requestsPerMinute: 60, tokensPerMinute: 20_000, usdPerMonth: 100, streams: 5 }),
    ...limitsSharing({
      usdPerTeam: 20,
      usdOfTeams: { research: 50 },
      dailyTokensPerUser: 10_000,
      dailyLargeTokensPerUser: 1000,
    }),
  ],
});
const keyOfTeam = (team: string) =>
  weir.keys.create({
    tenantId: organisation.id,
    name: `Assistant of ${team}`,
    labels: { team },
    limits: limitsOf({ requestsPerMinute: 10, tokensPerMinute: 5000, usdPerMonth: 10, streams: 2 }),
  });
const [research, support] = await Promise.all([keyOfTeam('research'), keyOfTeam('support')]);

const host = '127.0.0.1';
const modelUrl = await createModel(() => setTimeout(80)).listen({ host, port: 0 });
const port = Number(process.env.GATEWAY_PORT ?? 4000);
const url = await createGateway(weir, modelUrl).listen({ host, port });

console.log(`The gateway is listening. Try:

curl -iN ${url}/v1/chat/completions -H 'X-API-Key: ${research.secret}' \\
  -H 'Content-Type: application/json' -d '{"model":"large-1","user":"u_1","messages":[{"role":"user","content":"What is a weir?"}]}'

That is the research team's key. The support team's is ${support.secret}
`);
