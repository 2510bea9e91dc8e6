const MAX_HINT_CHARACTERS = 11;

/** The two ends of a secret: at most a quarter of it, so that a short one is not given away. */
export function hintOf(secret: string): string {
  const shown = Math.min(MAX_HINT_CHARACTERS, Math.floor(secret.length / 4));
  const tail = Math.min(4, Math.ceil(shown / 2));
  return `${secret.slice(0, shown - tail)}…${secret.slice(secret.length - tail)}`;
}
