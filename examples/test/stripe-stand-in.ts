import Fastify from 'fastify';

const KEY_KEPT_MS = 24 * 3_600_000;
/** Shorter than Stripe's pages, so that a few items need more than one. */
const PAGE_SIZE = 2;

/** Stripe's invoice items and invoices, with idempotency keys that are forgotten after a day. */
export async function startStripe() {
  const server = Fastify({ forceCloseConnections: true });
  const answers = new Map<string, { atMs: number; request: string; answer: string }>();
  const stripe = {
    items: [],
    invoices: [],
    nowMs: Date.now(),
    /** For each path, how many of the next answers are lost once the work is done. */
    answersToLose: {} as Record<string, number>,
    port: 0,
    stop: () => server.close(),
    addItem(fields: object) {
      const [id, created] = [`ii_${stripe.items.length}`, Math.floor(stripe.nowMs / 1000)];
      stripe.items.push({ id, created, invoice: null, metadata: {}, ...fields });
      return stripe.items.at(-1);
    },
  };

  server.addContentTypeParser(
    'application/x-www-form-urlencoded',
    { parseAs: 'string' },
    (_request, body, done) => done(null, body),
  );
  function serveCreation(path: string, create: (fields: Record<string, string>) => object) {
    server.post<{ Body: string }>(path, ({ body, headers, socket }, reply) => {
      const key = headers['idempotency-key'] as string;
      if (!(answers.get(key)?.atMs + KEY_KEPT_MS > stripe.nowMs)) {
        const answer = JSON.stringify(create(Object.fromEntries(new URLSearchParams(body))));
        answers.set(key, { atMs: stripe.nowMs, request: path + body, answer });
      }
      const { request, answer } = answers.get(key);
      if (stripe.answersToLose[path]-- > 0) socket.destroy();
      else if (request === path + body) reply.type('application/json').send(answer);
      else reply.code(400).send({ error: { type: 'idempotency_error' } });
    });
  }

  serveCreation('/v1/invoiceitems', (fields) =>
    stripe.addItem({
      ...fields,
      amount: Number(fields.amount),
      metadata: { reference: fields['metadata[reference]'] },
    }),
  );
  serveCreation('/v1/invoices', ({ customer, pending_invoice_items_behavior: pending }) => {
    const invoice = { id: `in_${stripe.invoices.length}`, customer, total: 0 };
    for (const item of pending === 'include' ? stripe.items : []) {
      if (item.customer !== customer || item.invoice) continue;
      item.invoice = invoice.id;
      invoice.total += item.amount;
    }
    stripe.invoices.push(invoice);
    return invoice;
  });
  server.get<{ Querystring: Record<string, string> }>('/v1/invoiceitems', ({ query }) => {
    const since = Number(query['created[gte]'] ?? 0);
    const found = stripe.items
      .filter(({ customer, created }) => customer === query.customer && created >= since)
      .reverse();
    const rest = found.slice(found.findIndex(({ id }) => id === query.starting_after) + 1);
    return { object: 'list', data: rest.slice(0, PAGE_SIZE), has_more: rest.length > PAGE_SIZE };
  });

  stripe.port = Number(new URL(await server.listen({ host: '127.0.0.1', port: 0 })).port);
  return stripe;
}
