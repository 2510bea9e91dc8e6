// The ceiling: Fastify parsing the same request and deciding nothing.
import fastify from 'fastify';

const app = fastify();
app.post('/v1/check', (_request, reply) => void reply.send({ allowed: true }));
console.log(`listening on ${await app.listen({ host: '127.0.0.1', port: 0 })}`);
