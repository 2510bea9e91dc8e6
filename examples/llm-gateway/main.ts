import { Weir } from '@weir/sdk';
import { setTimeout } from 'node:timers/promises';
import { createGateway } from './gateway';
import { createModel } from './model';
import { limitsOf } from './pricing';

const weir = new Weir();
const team = await weir.tenants.create({
  name: 'Research team',
  limits: limitsOf({ requestsPerMinute: 60, tokensPerMinute: 20_000, usdPerMonth: 50, streams: 5 }),
});
const key = await weir.keys.create({
  tenantId: team.id,
  name: 'Notebook',
  limits: limitsOf({ requestsPerMinute: 10, tokensPerMinute: 5000, usdPerMonth: 10, streams: 2 }),
});

const host = '127.0.0.1';
const modelUrl = await createModel(() => setTimeout(80)).listen({ host, port: 0 });
const port = Number(process.env.GATEWAY_PORT ?? 4000);
const url = await createGateway(weir, modelUrl).listen({ host, port });

console.log(`The gateway is listening. Try:

curl -iN ${url}/v1/chat/completions -H 'X-API-Key: ${key.secret}' \\
  -H 'Content-Type: application/json' -d '{"messages":[{"role":"user","content":"What is a weir?"}]}'
`);
