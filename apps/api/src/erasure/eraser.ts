import { type Condition, labelOf, type Labels, onlyValueOf } from '@weir/contracts';
import { type Sql, sql } from '../platform/postgres/sql';

/** A member of a JSON text that is a set of labels or a condition. Neither has an object in it. */
const LABELS_MEMBER = /("(?:labels|when|unless)": ?)(\{(?:"(?:[^"\\]|\\.)*"|[^{}"])*\})/g;

/** Replaces one value of one label in stored JSON. It works on the text, so numbers keep their digits. */
export class Eraser {
  constructor(
    readonly name: string,
    readonly value: string,
    readonly token: string,
  ) {}

  /** True of every text that has the value, and of few others. */
  mayBeIn(text: Sql): Sql {
    // In a pattern, a star is spelled another way.
    const start = JSON.stringify(this.value).split('*', 1)[0];
    return sql`strpos((${text})::text, ${start}::text) > 0`;
  }

  /** Of a text that is a set of labels or a condition. */
  fromLabels(json: string): string {
    const { name, value, token } = this;
    const labels = JSON.parse(json) as Labels | Condition | null;
    const given: unknown = labelOf((labels ?? undefined) as Labels | undefined, name);
    if (given === value) return JSON.stringify({ ...labels, [name]: token });
    const isValue = (pattern: unknown): boolean =>
      typeof pattern === 'string' && onlyValueOf(name, pattern) === value;
    if (!Array.isArray(given) || !given.some(isValue)) return json;
    const patterns = given.map((pattern: unknown) => (isValue(pattern) ? token : pattern));
    return JSON.stringify({ ...labels, [name]: patterns });
  }

  /** Of a text that has those anywhere in it. */
  from(json: string): string {
    return json.replace(
      LABELS_MEMBER,
      (_, member: string, labels: string) => member + this.fromLabels(labels),
    );
  }

  /** The value as a journal entry spells it. */
  get member(): string {
    return `"${this.name}":${JSON.stringify(this.value)}`;
  }
}
