const VARIANTS_OF_A_BATCH = 2000;

function post(path: string, token: string, payload: object): string {
  const body = JSON.stringify(payload);
  const headers = `Authorization: Bearer ${token}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
  return `POST ${path} HTTP/1.1\r\nHost: bench\r\n${headers}\r\n\r\n${body}`;
}

export function anyOf<Item>(items: Item[]): Item {
  return items[Math.floor(Math.random() * items.length)];
}

export function checkRequests(token: string, keys: string[]): string[] {
  return keys.map((key) => post('/v1/check', token, { key }));
}

export function batchRequests(token: string, keys: string[], size: number): string[] {
  return Array.from({ length: VARIANTS_OF_A_BATCH }, () =>
    post('/v1/check/batch', token, {
      checks: Array.from({ length: size }, () => ({ key: anyOf(keys) })),
    }),
  );
}

export function gateRequests(token: string, keys: string[]): string[] {
  return keys.map(
    (key) =>
      `GET /v1/gate HTTP/1.1\r\nHost: bench\r\nX-Weir-Token: ${token}\r\nX-API-Key: ${key}\r\n\r\n`,
  );
}
