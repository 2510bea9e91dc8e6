/** JSON in which a bigint is a number with all its digits. It marks them with NUL, which no text has. */
export function exactJson(value: object): string {
  return JSON.stringify(value, (_name, member: unknown) =>
    typeof member === 'bigint' ? `\0${member}` : member,
  ).replace(/"\\u0000(-?\d+)"/g, '$1');
}
