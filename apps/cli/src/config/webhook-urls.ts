import type { Entry, FieldError } from '@weir/contracts';

/** Gives each webhook the URL that its `urlEnv` names. No fault repeats a value, which may be a secret. */
export function fillWebhookUrls({ webhooks }: { webhooks?: unknown }): FieldError[] {
  if (!Array.isArray(webhooks)) return [];
  return webhooks.flatMap((webhook: Entry | null, index): FieldError[] => {
    const fault = (field: string, message: string): FieldError[] => [
      { path: `webhooks.${index}.${field}`, message },
    ];
    if (webhook?.url !== undefined) {
      return fault(
        'url',
        'A URL may hold a secret. Name an environment variable in urlEnv instead',
      );
    }
    const name = webhook?.urlEnv;
    if (name === undefined) return [];
    if (typeof name !== 'string' || !/^[a-z_]\w*$/i.test(name)) {
      return fault('urlEnv', 'Must be the name of an environment variable, such as ALERTS_URL');
    }
    const url = Object.hasOwn(process.env, name) && process.env[name]!.trim();
    if (!url) return fault('urlEnv', `${name} is not set`);
    webhooks[index] = { ...webhook, urlEnv: undefined, url };
    return [];
  });
}

/** A complaint of Weir's about a URL, at the field that a file has for it. */
export function atUrlEnv({ path, message }: FieldError): FieldError {
  return { path: path.replace(/^webhooks\.\d+\.url$/, '$&Env'), message };
}
