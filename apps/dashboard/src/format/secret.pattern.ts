/**
 * Whether text may be a secret, and so must stay out of URLs: one of Weir's own beyond the
 * length of a hint, or a long run of letters and digits that is not an id or an email address.
 */
export function mayBeSecret(text: string): boolean {
  if (/\b(wk|wt|whsec)_[\w-]{12}/.test(text)) return true;
  return text.split(/\s+/).some((word) => {
    return word.length >= 20 && /\d/.test(word) && !/^(ten|key|plan)_|@|:\/\//.test(word);
  });
}
