import type { JournalEntry, JournalRecord } from '../rules/journal';
import { operationsOf, type WireBatch } from './batch-codec';
import { OutcomeReader } from './outcome-codec';

/** An entry as bytes, which cost the garbage collector nothing until they are read. */
export class PackedEntry implements JournalEntry {
  constructor(
    readonly epoch: number,
    readonly seq: number,
    readonly offset: number,
    private readonly atMs: number,
    private readonly batch: Buffer,
    private readonly outcomes: Buffer,
  ) {}

  /** From an XRANGE reply, whose fields decide.lua wrote. */
  static fromStream([id, fields]: [Buffer, Buffer[]]): PackedEntry {
    const [, version, , header, , batch, , outcomes] = fields;
    if (String(version) !== '1') {
      throw new Error(`Journal entry ${id} has version ${version}, which needs a newer Weir`);
    }
    const [epoch, seq] = id.toString().split('-').map(Number);
    const [atMs, offset] = [header!.readDoubleLE(0), header!.readDoubleLE(8)];
    return new PackedEntry(epoch!, seq!, offset, atMs, batch!, outcomes!);
  }

  get bytes(): number {
    return this.batch.length + this.outcomes.length;
  }

  records(): JournalRecord[] {
    const reader = new OutcomeReader(this.outcomes, this.atMs);
    const records: JournalRecord[] = [];
    for (const operation of operationsOf(JSON.parse(this.batch.toString()) as WireBatch)) {
      const { verb, tenantId, tenantTerms, keyId, keyTerms, cost, details } = operation;
      let outcome = reader.next(keyTerms, tenantTerms);
      const undo = details?.undo;
      if (undo) {
        if (outcome.status !== 'done') continue;
        const undone = new OutcomeReader(Buffer.from(undo.outcome, 'base64'), undo.atMs);
        outcome = undone.next(keyTerms, tenantTerms);
      }
      const voided = undo !== undefined;
      records.push({
        verb,
        tenantId,
        tenantTerms,
        keyId,
        keyTerms,
        cost,
        details,
        outcome,
        voided,
      });
    }
    return records;
  }
}
