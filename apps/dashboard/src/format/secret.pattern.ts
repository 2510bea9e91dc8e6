const OWN_SECRET = /\b(wk|wt|whsec)_[\w+/-]{12}/;
const ID_EMAIL_OR_URL = /^(ten|key|plan|tok|op|hook|evt|msg)_[0-9a-z]{1,20}$|@|:\/\//;

/** Whether text may be a secret, and so goes to the API only in a request's body. */
export function mayBeSecret(text: string): boolean {
  return (
    OWN_SECRET.test(text) ||
    text
      .split(/\s+/)
      .some((word) => word.length >= 20 && /\d/.test(word) && !ID_EMAIL_OR_URL.test(word))
  );
}

/** Whether text is long enough for an imported secret, which can look like any word. */
export function mayBeShortSecret(text: string): boolean {
  return /^\S{8,}$/.test(text) && !ID_EMAIL_OR_URL.test(text);
}

/** Whether letters and digits alternate more than they do in a name that someone made up. */
export function looksRandom(text: string): boolean {
  const switches = text.match(/[a-z](?=\d)|\d(?=[a-z])/gi) ?? [];
  return OWN_SECRET.test(text) || switches.length >= 5;
}
