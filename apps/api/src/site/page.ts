import { createHash } from 'node:crypto';

/** An exported page, and the headers that it is served with. */
export interface Page {
  html: string;
  headers: Record<string, string>;
}

/** Next writes its start-up data into inline scripts. A page may run those, and no others. */
function inlineScriptHashes(html: string): string[] {
  const scripts = [...html.matchAll(/<script\b[^>]*>(.*?)<\/script>/gs)].map((match) => match[1]);
  return scripts.flatMap((script) =>
    script ? `'sha256-${createHash('sha256').update(script).digest('base64')}'` : [],
  );
}

export function toPage(html: string): Page {
  const policy = [
    "default-src 'self'",
    ["script-src 'self'", ...inlineScriptHashes(html)].join(' '),
    // Dialogs and charts set styles at run time.
    "style-src 'self' 'unsafe-inline'",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ];
  return {
    html,
    headers: {
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': policy.join('; '),
      'cross-origin-opener-policy': 'same-origin',
      'referrer-policy': 'same-origin',
      'x-frame-options': 'DENY',
    },
  };
}
