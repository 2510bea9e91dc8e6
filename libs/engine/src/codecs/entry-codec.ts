import { randomBytes } from 'node:crypto';
import { type JournalEntry, type JournalRecord, recordsOf } from '../rules/journal';
import {
  type Action,
  mapTerms,
  type Operation,
  type OwnerTerms,
  type Undo,
} from '../rules/operation';
import { undosOf } from '../rules/postings';
import { isDetached, type Term } from '../rules/terms';
import type { Columns, NotedOwner, NotedUndo, Notes, WireBatch } from './batch-codec';
import { OutcomeReader, unpack } from './outcome-codec';

// An entry is its header, its batch's operations and notes, and its outcomes. The header is two
// bytes, then these as doubles, the lengths of the operations and of the notes, and the sender.
const NUMBERS = [
  'offset',
  'epoch',
  'seq',
  'stamp',
  'previousStamp',
  'ordinal',
  'number',
  'atMs',
] as const;
const VERSION = 3;
const LENGTHS_AT = 2 + 8 * NUMBERS.length;
const SENDER_AT = LENGTHS_AT + 8;
const HEADER_BYTES = SENDER_AT + 12;

/** `offset` is the bytes written in the epoch, up to and with this entry. */
type Header = Record<(typeof NUMBERS)[number], number> & Pick<JournalEntry, 'sender' | 'degraded'>;

const bufferOf = ({ buffer, byteOffset, length }: Uint8Array): Buffer =>
  Buffer.from(buffer, byteOffset, length);

/** Twelve characters. */
export function newSenderId(): string {
  return randomBytes(9).toString('base64url');
}

/** A header as decide.lua writes it. */
export function packHeader(header: Header, batch: Pick<WireBatch, 'operations' | 'notes'>): Buffer {
  const bytes = Buffer.alloc(HEADER_BYTES);
  bytes.set([VERSION, Number(header.degraded)]);
  NUMBERS.forEach((name, index) => bytes.writeDoubleLE(header[name], 2 + 8 * index));
  bytes.writeUInt32LE(batch.operations.length, LENGTHS_AT);
  bytes.writeUInt32LE(batch.notes.length, LENGTHS_AT + 4);
  bytes.write(header.sender, SENDER_AT);
  return bytes;
}

function headerIn(bytes: Buffer): Header {
  if (bytes[0] !== VERSION || bytes.length < HEADER_BYTES) throw new Error('It has no header');
  const sender = bytes.toString('latin1', SENDER_AT, HEADER_BYTES);
  const header = { sender, degraded: bytes[1] === 1 } as Header;
  NUMBERS.forEach((name, index) => (header[name] = bytes.readDoubleLE(2 + 8 * index)));
  return header;
}

/** Throws if the bytes do not start with a header. */
export function entryOf(shard: string, bytes: Uint8Array): JournalEntry {
  return { ...headerIn(bufferOf(bytes)), shard, bytes };
}

/** The Lua is sent only what an undo adjusts, so the journal notes it whole. */
function withUndo(sent: Action, noted: NotedUndo | undefined, { undoneTerms }: Notes): Action {
  if (!noted) return sent;
  const ownerOf = (owner: NotedOwner): OwnerTerms => ({
    ...owner,
    terms: undoneTerms![owner.terms]!,
  });
  const key = noted.operation.key && ownerOf(noted.operation.key);
  const tenant = ownerOf(noted.operation.tenant);
  const undo: Undo = {
    verb: 'undo',
    id: noted.id,
    operation: { ...noted.operation, key, tenant, cost: new Map(noted.operation.cost) },
    outcome: new OutcomeReader(noted.outcome, noted.atMs).next(key?.terms, tenant.terms),
  };
  return sent.verb === 'undo' ? undo : ({ ...sent, refund: undo } as Action);
}

function operationsOf(columns: Columns, notes: Notes): Operation[] {
  const costs = columns.costs.map((cost) => new Map(Object.entries(cost)));
  const owners = columns.ownerIds.map((id, index): OwnerTerms => {
    return { id, terms: notes.terms[columns.ownerTerms[index]! - 1]!, editedAtMs: 0 };
  });
  let detached = 0;
  const nextBalanceId = (term: Term): string =>
    isDetached(term) ? notes.detachedIds[detached++]! : term.balanceId;

  return columns.actionOf.map((reference, index) => {
    const sent = columns.actions[reference - 1] as Action;
    const action = withUndo(sent, notes.undos[index], notes);
    const key = columns.keys[index] ? owners[columns.keys[index] - 1] : undefined;
    const tenant = owners[columns.tenants[index]! - 1]!;
    const balanceIds = action.verb === 'refuse' ? [] : mapTerms(key, tenant, nextBalanceId);
    const cost = costs[columns.costOf[index]! - 1]!;
    const [labels, callLog] = [notes.labels[index], notes.callLogs[index]];
    const operation = { action, key, tenant, balanceIds, cost, labels, callLog };
    return Object.assign(operation, notes.pricing?.[index]);
  });
}

/** Throws if the entry is damaged. */
export function recordsIn(entry: Uint8Array): JournalRecord[] {
  const bytes = bufferOf(entry);
  const { atMs } = headerIn(bytes);
  if (Number.isNaN(new Date(atMs).getTime())) throw new Error('Its time is no time');
  const notesAt = HEADER_BYTES + bytes.readUInt32LE(LENGTHS_AT);
  const outcomesAt = notesAt + bytes.readUInt32LE(LENGTHS_AT + 4);
  const operations = operationsOf(
    JSON.parse(bytes.toString('utf8', HEADER_BYTES, notesAt)) as Columns,
    JSON.parse(bytes.toString('utf8', notesAt, outcomesAt)) as Notes,
  );
  const reader = new OutcomeReader(unpack(bytes.subarray(outcomesAt)), atMs);
  const outcomes = operations.map((operation) => reader.of(operation));
  if (!reader.isAtEnd) throw new Error('Its outcomes do not match its operations');
  return recordsOf(operations, outcomes);
}

/** The operations that roll an entry back. Whoever makes them, and however often, it happens once. */
export function undosOfEntry({ sender, number, bytes }: JournalEntry): Operation[] {
  return undosOf(recordsIn(bytes), `${sender}:${number}`);
}
