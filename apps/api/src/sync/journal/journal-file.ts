import { entryOf, type JournalEntry } from '@weir/engine';
import fs from 'node:fs/promises';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { flush, tryWriting } from '../../platform/embedded/disk';
import type { Log } from '../../platform/log';
import { type Handover, inPages, type JournalStore, type StoredEntry } from './journal-store';

/** Each entry follows its length and its CRC-32. */
const FRAME_BYTES = 8;
const SEGMENT_BYTES = 4 * 2 ** 20;
const ACTIVITY = 'Writing the journal';

interface Segment {
  name: string;
  size: number;
  /** Those that are not yet folded. */
  entries: Set<StoredEntry>;
  /** Only the last is open, and only while it ends in a whole write. */
  file?: fs.FileHandle;
  /** It takes no further write, and goes once its entries have. */
  isPurged?: boolean;
}

function framed({ bytes }: JournalEntry): Uint8Array[] {
  const frame = Buffer.alloc(FRAME_BYTES);
  frame.writeUInt32LE(bytes.length);
  frame.writeUInt32LE(crc32(bytes), 4);
  return [frame, bytes];
}

/** Stops at a write that a crash cut short. None of its calls was answered. */
function* entriesIn(shard: string, contents: Buffer): Generator<JournalEntry> {
  for (let start = FRAME_BYTES; start < contents.length;) {
    const bytes = contents.subarray(start, start + contents.readUInt32LE(start - FRAME_BYTES));
    if (bytes.length === 0 || crc32(bytes) !== contents.readUInt32LE(start - 4)) return;
    yield entryOf(shard, bytes);
    start += bytes.length + FRAME_BYTES;
  }
}

/** The embedded journal: files that are appended to and flushed, so no query can delay an answer. */
export class JournalFile implements JournalStore {
  isFailing = false;
  /** After a failed write, later entries of that epoch may rest on what was not written. */
  private readonly voidEpochs = new Set<number>();
  private isWriting = false;
  private lastNumber = 0;

  private constructor(
    private readonly dir: string,
    private readonly segments: Segment[],
    private readonly log: Log,
  ) {}

  static async open(dir: string, shard: string, log: Log): Promise<JournalFile> {
    await fs.mkdir(dir, { recursive: true });
    await flush(path.dirname(dir));
    const segments: Segment[] = [];
    for (const name of (await fs.readdir(dir)).filter((name) => /^\d+$/.test(name)).sort()) {
      const contents = await fs.readFile(path.join(dir, name));
      segments.push({ name, size: contents.length, entries: new Set(entriesIn(shard, contents)) });
    }
    return new JournalFile(dir, segments, log);
  }

  /** Never rejects. Calls that were answered without waiting are still folded if it fails. */
  async write(handovers: Handover[]): Promise<number[]> {
    const stands = ({ entry, isAnswered }: Handover): boolean =>
      isAnswered || !this.voidEpochs.has(entry.epoch);
    this.isWriting = true;
    const segment = await this.lastSegment();
    try {
      await this.append(segment, handovers.filter(stands));
    } catch (error) {
      this.isFailing = true;
      this.log.failed(ACTIVITY, error);
      for (const { entry } of handovers) this.voidEpochs.add(entry.epoch);
      await this.cutBack(segment);
    }
    for (const { entry } of handovers.filter(stands)) segment.entries.add(entry);
    this.isWriting = false;
    return handovers.flatMap((handover, place) => (stands(handover) ? [] : place));
  }

  async checkWritable(): Promise<void> {
    if (!this.isFailing) return;
    await tryWriting(this.dir);
    this.isFailing = false;
    this.log.working(ACTIVITY);
  }

  async *pages(): AsyncGenerator<StoredEntry[]> {
    const entries = this.segments.flatMap((segment) => [...segment.entries]);
    yield* inPages(entries, ({ bytes }) => bytes.length);
  }

  async release(entries: StoredEntry[]): Promise<void> {
    for (const segment of this.segments) for (const entry of entries) segment.entries.delete(entry);
    const isOver = ({ entries, isPurged }: Segment): boolean =>
      entries.size === 0 && (this.segments.length > 1 || (isPurged === true && !this.isWriting));
    while (this.segments[0] && isOver(this.segments[0])) await this.dropFirst();
  }

  purge(): Promise<void> {
    for (const segment of this.segments) segment.isPurged = true;
    return this.release([]);
  }

  async close(): Promise<void> {
    await this.segments.at(-1)?.file?.close();
    while (this.segments[0]?.entries.size === 0) await this.dropFirst();
  }

  private async dropFirst(): Promise<void> {
    const { name, file } = this.segments.shift()!;
    this.lastNumber = Math.max(this.lastNumber, Number(name));
    await file?.close().catch(() => {});
    await fs.rm(path.join(this.dir, name), { force: true });
  }

  /** Removes what a failed write has left, as its calls are refused, and leaves the segment. */
  private async cutBack(segment: Segment): Promise<void> {
    const { file, size } = segment;
    segment.file = undefined;
    await file
      ?.truncate(size)
      .then(() => file.datasync())
      .catch(() => {});
    await file?.close().catch(() => {});
  }

  private async lastSegment(): Promise<Segment> {
    const last = this.segments.at(-1);
    const hasRoom = last && (last.size === 0 || (last.file && last.size < SEGMENT_BYTES));
    if (hasRoom && !last.isPurged) return last;
    await last?.file?.close().catch(() => {});
    const name = String(Number(last?.name ?? this.lastNumber) + 1).padStart(12, '0');
    this.segments.push({ name, size: 0, entries: new Set() });
    return this.segments.at(-1)!;
  }

  private async append(segment: Segment, handovers: Handover[]): Promise<void> {
    if (handovers.length === 0) return;
    if (!segment.file) {
      segment.file = await fs.open(path.join(this.dir, segment.name), 'w', 0o600);
      await flush(this.dir);
    }
    const contents = Buffer.concat(handovers.flatMap(({ entry }) => framed(entry)));
    await segment.file.writeFile(contents);
    await segment.file.datasync();
    segment.size += contents.length;
  }
}
