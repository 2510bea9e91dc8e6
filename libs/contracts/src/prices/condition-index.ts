import { type Condition, labelOf, type Labels } from '../label';
import { addressBits, piecesOf, rangeBits } from '../label-patterns';

/** With no more conditions than this, trying each is quicker than sorting them further. */
const LEAF_SIZE = 4;

/** Text that a label's value must have, and where. */
interface Clue {
  label: string;
  place: 'whole' | 'start' | 'end' | 'inside' | 'range';
  text: string;
}

/** A condition, and what of it has yet to be sorted by: one pattern's clues, then other labels. */
interface Entry<Item> {
  item: Item;
  clues: Clue[];
  labels: [name: string, patterns: string[]][];
}

/** The clues that one look at a value can find. */
interface Probe<Item> extends Omit<Clue, 'text'> {
  length: number;
  branches: Map<string, Branch<Item>>;
}

function cluesOf(label: string, pattern: string): Clue[] {
  const bits = rangeBits(label, pattern);
  if (bits !== undefined) return [{ label, place: 'range', text: bits }];
  const [first, ...rest] = piecesOf(pattern);
  if (rest.length === 0) return [{ label, place: 'whole', text: first! }];
  const clues: Clue[] = [
    { label, place: 'start', text: first! },
    { label, place: 'end', text: rest.pop()! },
    ...rest.map((text): Clue => ({ label, place: 'inside', text })),
  ];
  const telling = clues.filter(({ text }) => text !== '');
  return telling.length > 0 ? telling : [clues[0]!];
}

function withClues<Item>(entry: Entry<Item>): Entry<Item>[] {
  const { item, clues, labels } = entry;
  if (clues.length > 0 || labels.length === 0) return [entry];
  const [[label, patterns], ...others] = labels as [Entry<Item>['labels'][0]];
  return patterns.map((pattern) => ({ item, clues: cluesOf(label, pattern), labels: others }));
}

function textsAt(probe: Probe<unknown>, value: string): Iterable<string> {
  const { label, place, length, branches } = probe;
  if (place === 'whole') return [value];
  if (place === 'range') return [addressBits(value).slice(0, length)];
  if (place === 'end') return [value.slice(value.length - length)];
  // `/api/*` also matches `/api`.
  const text = label === 'path' ? `${value}/` : value;
  if (place === 'start') return [text.slice(0, length)];
  if (branches.size < text.length) return [...branches.keys()].filter((one) => text.includes(one));
  const texts = new Set<string>();
  for (let at = 0; at + length <= text.length; at++) texts.add(text.slice(at, at + length));
  return texts;
}

/** Is sorted when a call first comes its way, as patterns multiply across labels. */
class Branch<Item> {
  private readonly items: Item[] = [];
  private probes?: Probe<Item>[];

  constructor(private entries: Entry<Item>[]) {}

  collect(labels: Labels | undefined, found: Item[]): void {
    const probes = (this.probes ??= this.sort());
    for (const item of this.items) found.push(item);
    for (const probe of probes) {
      const value = labelOf(labels, probe.label);
      if (value === undefined) continue;
      for (const text of textsAt(probe, value)) probe.branches.get(text)?.collect(labels, found);
    }
  }

  private sort(): Probe<Item>[] {
    const isLeaf = this.entries.length <= LEAF_SIZE;
    const probes = new Map<string, Probe<Item>>();
    for (const entry of isLeaf ? this.entries : this.entries.flatMap(withClues)) {
      const [clue, ...clues] = entry.clues;
      if (isLeaf || !clue) {
        this.items.push(entry.item);
        continue;
      }
      const { label, place, text } = clue;
      const length = place === 'whole' ? 0 : text.length;
      const name = `${label} ${place} ${length}`;
      if (!probes.has(name)) probes.set(name, { label, place, length, branches: new Map() });
      const { branches } = probes.get(name)!;
      if (!branches.has(text)) branches.set(text, new Branch([]));
      branches.get(text)!.entries.push({ item: entry.item, clues, labels: entry.labels });
    }
    this.entries = [];
    return [...probes.values()];
  }
}

/** Narrows any number of conditions to a few, by looking up pieces of a call's labels. */
export class ConditionIndex<Item extends { when: Condition }> {
  private readonly root: Branch<Item>;

  constructor(items: Item[]) {
    this.root = new Branch(
      items.map((item) => ({ item, clues: [], labels: Object.entries(item.when) })),
    );
  }

  /** All whose condition the labels meet, and a few others, in no order and perhaps twice. */
  candidates(labels: Labels | undefined): Item[] {
    const found: Item[] = [];
    this.root.collect(labels, found);
    return found;
  }
}
