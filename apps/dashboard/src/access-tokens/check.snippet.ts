/** A check of one call, as typed in a shell. The token may be a shell variable. */
export function curlCheck(accessToken: string, key: string): string {
  return [
    `curl -i ${location.origin}/v1/check`,
    `-H "Authorization: Bearer ${accessToken}"`,
    `-H 'Content-Type: application/json'`,
    `-d '{"key": "${key}"}'`,
  ].join(' \\\n  ');
}

export function curlGet(path: string, bearer: string): string {
  return `curl ${location.origin}${path} \\\n  -H "Authorization: Bearer ${bearer}"`;
}
