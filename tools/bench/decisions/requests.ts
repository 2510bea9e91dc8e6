const VARIANTS_OF_A_BATCH = 2000;

export function post(path: string, token: string, payload: object, accept = '*/*'): string {
  const body = JSON.stringify(payload);
  const headers = `Authorization: Bearer ${token}\r\nAccept: ${accept}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}`;
  return `POST ${path} HTTP/1.1\r\nHost: bench\r\n${headers}\r\n\r\n${body}`;
}

export function anyOf<Item>(items: Item[]): Item {
  return items[Math.floor(Math.random() * items.length)];
}

export function checkRequests(token: string, keys: string[]): string[] {
  return keys.map((key) => post('/v1/check', token, { key }));
}

/** Each with two labels, one of which has `values` values. */
export function labelledRequests(token: string, keys: string[], values: number): string[] {
  return Array.from({ length: values }, (_, index) => {
    const labels = { user: `u_${index}`, model: anyOf(['small', 'large']) };
    return post('/v1/check', token, { key: keys[index % keys.length], labels });
  });
}

/** Each for one of the models, with tokens of its own. */
export function modelRequests(token: string, keys: string[], models: string[]): string[] {
  return keys.map((key, index) => {
    const cost = { inputTokens: 100 + (index % 4001), outputTokens: 10 + (index % 499) };
    return post('/v1/check', token, {
      key,
      labels: { model: models[index % models.length] },
      cost,
    });
  });
}

export function batchRequests(token: string, keys: string[], size: number, accept?: string) {
  return Array.from({ length: VARIANTS_OF_A_BATCH }, () => {
    const checks = Array.from({ length: size }, () => ({ key: anyOf(keys) }));
    return post('/v1/check/batch', token, { checks }, accept);
  });
}

export function gateRequests(token: string, keys: string[]): string[] {
  return keys.map(
    (key) =>
      `GET /v1/gate HTTP/1.1\r\nHost: bench\r\nX-Weir-Token: ${token}\r\nX-API-Key: ${key}\r\n\r\n`,
  );
}
