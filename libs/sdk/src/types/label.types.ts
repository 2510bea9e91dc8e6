/** What a call is about, such as `{ user: 'u_81' }`. Null and '' mean absent. */
export type LabelsInput = Record<string, string | number | null | undefined>;
/** Labels as Weir answers them. */
export type Labels = Record<string, string>;

/** By label: a value in which `*` is any text, for `ip` also a CIDR range, or a list of those. */
export type ConditionInput = Record<string, string | number | (string | number)[]>;
export type Condition = Record<string, string[]>;
