// A granted scope that ends in a star takes any ending. `[*]` is a star that means itself.

const isOpenEnded = (granted: string): boolean => granted.endsWith('*');

/** The scope that it grants, or the start of those that it does. */
function stemOf(granted: string): string {
  if (!granted.includes('*')) return granted;
  return (isOpenEnded(granted) ? granted.slice(0, -1) : granted).replaceAll('[*]', '*');
}

function grants(granted: string, asked: string): boolean {
  return isOpenEnded(granted) ? asked.startsWith(stemOf(granted)) : asked === stemOf(granted);
}

export function anyGrants(scopes: string[], asked: string): boolean {
  return scopes.some((granted) => grants(granted, asked));
}

function includes(wide: string, narrow: string): boolean {
  return grants(wide, stemOf(narrow)) && (isOpenEnded(wide) || !isOpenEnded(narrow));
}

/** Scopes that grant just what both lists do. */
export function commonScopes(own: string[], ceiling: string[]): string[] {
  const narrowed = own.flatMap((scope) => {
    if (ceiling.some((allowed) => includes(allowed, scope))) return scope;
    return isOpenEnded(scope) ? ceiling.filter((allowed) => includes(scope, allowed)) : [];
  });
  return [...new Set(narrowed)];
}
