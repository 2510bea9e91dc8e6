import {
  type FieldError,
  MAX_CONFIG_BYTES,
  MAX_CONFIG_ENTRIES,
  withoutExtensions,
} from '@weir/contracts';
import { isUtf8 } from 'node:buffer';
import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  Parser,
  visit,
} from 'yaml';
import { EXIT, Failure } from '../failure';
import { faultOf, isoTime, type Place, placeWithin, Unquoted } from './scalars';

const MAX_FAULTS = 20;
const MAX_ALIASES = 100_000;
const MAX_DEPTH = 64;
/** The parser holds each name against all before it. */
const MAX_FIELDS = 5000;
/** With no name or value between them. The parser would complain of each. */
const MAX_MARKS_IN_A_ROW = 1000;
/** Of names, values, comments and blank lines. Each costs the parser some hundreds of bytes. */
const MAX_PIECES = 1_000_000;
/** A file that turns out to have this many lexemes is counted before more of it is parsed. */
const COUNTED_FROM = 200_000;
const MARK = /^(?:[[\]{},:?-]$|---$|\.\.\.$|[&!%])/;
const FILLER = /^[\s#\p{Cc}]/u;
/** How a lexeme starts that costs little beside the piece that it goes with. */
const SLIGHT = ' \t\n,:-]}\x02\x18\x1f';
const TIME_FIELDS = ['at', 'from', 'until', 'expiresAt'];

/** For the parser's complaints that are in its own terms. */
const CAUSES: Record<string, string> = {
  NON_STRING_KEY: 'A name must be text',
  MULTILINE_IMPLICIT_KEY: 'Expected a name, a colon and a plain space. A comment starts with #',
};

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Lexing alone keeps nothing, and is many times quicker than parsing. */
function hasTooManyPieces(text: string): boolean {
  let pieces = 0;
  let last = '';
  for (const lexeme of new Lexer().lex(text)) {
    const isBlankLine = lexeme === '\n' && last === '\n';
    if ((isBlankLine || !SLIGHT.includes(lexeme.charAt(0))) && ++pieces > MAX_PIECES) return true;
    if (lexeme.charAt(0) !== ' ') last = lexeme;
  }
  return false;
}

/** As after a last `---`. */
function isEmpty({ contents, errors }: Document): boolean {
  return errors.length === 0 && isScalar(contents) && contents.source === '';
}

/** Why a collection that is still being read is past what any file can have. */
function excessOf(token: CST.Token | undefined): string | undefined {
  if (!token || !('items' in token)) return undefined;
  const isList =
    token.type === 'block-seq' || (token.type === 'flow-collection' && token.start.source === '[');
  const most = isList ? MAX_CONFIG_ENTRIES : MAX_FIELDS;
  // The last item may hold only a comma or a comment.
  if (token.items.length <= most + 1) return undefined;
  return `It has more than ${most.toLocaleString('en-US')} ${isList ? 'items' : 'fields'}`;
}

/** A YAML or JSON file, which can tell the line of each of its fields. */
export class ConfigFile {
  private readonly lines = new LineCounter();
  private readonly document: Document;
  private readonly isJson: boolean;

  constructor(
    private readonly name: string,
    bytes: Buffer,
  ) {
    if (!isUtf8(bytes)) throw this.failure([`${name}: It is not UTF-8 text. Save it as UTF-8`]);
    const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
    const composer = new Composer({ merge: true, stringKeys: true });
    let found: Document | undefined;
    for (const document of composer.compose(this.tokensOf(text), true, text.length)) {
      if (!found || isEmpty(found)) found = document;
      else if (!isEmpty(document)) {
        throw this.failure([`${this.placeOf(document.range[0])}: A file has one document`]);
      }
    }
    this.document = found!;
    this.isJson = isJson(text);
  }

  /** Throws unless the file is one whole document that JSON can carry unchanged. */
  read(): object {
    const { errors, warnings, contents } = this.document;
    // A parser's later complaints mostly follow from its first.
    const [error] = [...errors, ...warnings];
    if (error) {
      const cause = CAUSES[error.code] ?? error.message;
      throw this.failure([`${this.placeOf(error.pos[0])}: ${cause}`]);
    }
    if (!isMap(contents)) throw this.failure([`${this.name}: It has no "plans" or "tenants"`]);

    const faults: string[] = [];
    const anchors = new Set<string | undefined>();
    visit(this.document, {
      Node: (_, node) => {
        anchors.add(node.anchor);
        const offset = node.range![0];
        if (isAlias(node) && !anchors.has(node.source)) {
          const cause = `No anchor is named "${node.source}". If * is text, put it in quotes`;
          faults.push(`${this.placeOf(offset)}: ${cause}`);
        } else if (isScalar(node) && ['number', 'boolean'].includes(typeof node.value)) {
          node.value = new Unquoted(node.value as number | boolean, node.source!, offset);
        }
      },
    });
    if (faults.length > 0) throw this.failure(faults);
    return this.expanded();
  }

  /** Weir's complaints, each at its line. */
  failureOf(errors: FieldError[]): Failure {
    return this.failure(
      errors.map(({ path, message }) => {
        const { offset, node } = this.locate(path.split('.'));
        const needsQuotes = isScalar(node) && node.value !== null && /^Must be text/.test(message);
        const parts = [
          this.placeOf(offset),
          path,
          message + (needsQuotes ? '. Put it in quotes' : ''),
        ];
        return parts.filter(Boolean).join(': ');
      }),
    );
  }

  /** Stops at the first sign of a file that would take the parser minutes and gigabytes, and then be refused. */
  private *tokensOf(text: string): Generator<CST.Token> {
    const parser = new Parser(this.lines.addNewLine);
    const refusal = (offset: number, cause: string): Failure =>
      this.failure([`${this.placeOf(offset)}: ${cause}`]);
    this.lines.addNewLine(0);
    let marks = 0;
    let lexemes = 0;
    for (const lexeme of new Lexer().lex(text)) {
      if (++lexemes === COUNTED_FROM && hasTooManyPieces(text)) {
        const most = MAX_PIECES.toLocaleString('en-US');
        throw this.failure([
          `${this.name}: It has more than ${most} names, values and comments. Split it`,
        ]);
      }
      if (MARK.test(lexeme)) marks++;
      else if (!FILLER.test(lexeme)) marks = 0;
      if (marks > MAX_MARKS_IN_A_ROW)
        throw refusal(parser.offset, 'It has a long run of signs with no value');
      for (const token of parser.next(lexeme)) {
        yield token;
        if (token.type === 'error') return;
      }
      if (parser.stack.length > MAX_DEPTH) throw refusal(parser.offset, 'It is nested too deeply');
      const open = parser.stack.at(-1);
      const excess = excessOf(open);
      if (excess) throw refusal(open!.offset, excess);
    }
    yield* parser.end();
  }

  /** With aliases written out, which can make a small file stand for any amount. */
  private expanded(): object {
    const places = new WeakMap<object, Place>();
    const faults = new Set<string>();
    let size = 0;
    const meant = (holder: object, name: string, value: unknown): unknown => {
      size += name.length + (typeof value === 'string' ? value.length : 1);
      if (size > MAX_CONFIG_BYTES)
        throw new Error('With its aliases written out, it is too large. Split it');
      const place = placeWithin(places.get(holder) ?? 'field', name);
      if (value instanceof Unquoted) {
        if (place === 'pattern') return value.source;
        const fault = faultOf(value, place === 'metadata' && !this.isJson);
        if (fault) faults.add(`${this.placeOf(value.offset)}: ${fault}`);
        return value.value;
      }
      if (typeof value === 'object' && value !== null) places.set(value, place);
      return place === 'field' && TIME_FIELDS.includes(name) && typeof value === 'string'
        ? isoTime(value)
        : value;
    };

    let json: string;
    try {
      const config = withoutExtensions(this.document.toJS({ maxAliasCount: MAX_ALIASES }));
      json = JSON.stringify(config, function (this: object, name, value: unknown) {
        return meant(this, name, value);
      });
    } catch (error) {
      throw this.failure([`${this.name}: ${(error as Error).message.split('\n')[0]}`]);
    }
    if (faults.size > 0) throw this.failure([...faults]);
    return JSON.parse(json) as object;
  }

  /** The deepest part of a path that the file has. */
  private locate(path: string[]): { offset: number; node?: unknown } {
    let node: unknown = this.document.contents;
    let offset = (node as Node).range![0];
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(this.document);
      const pair = isMap(node) ? node.items.find(({ key }) => String(key) === step) : undefined;
      const mark = isSeq(node) ? node.items[Number(step)] : pair?.key;
      if (!isNode(mark)) return { offset };
      offset = mark.range![0];
      node = pair ? pair.value : mark;
    }
    return { offset, node };
  }

  private placeOf(offset: number): string {
    const { line, col } = this.lines.linePos(offset);
    return `${this.name}:${line}:${col}`;
  }

  private failure(faults: string[]): Failure {
    return new Failure(
      [...faults.slice(0, MAX_FAULTS), 'Nothing was changed.'].join('\n'),
      EXIT.refused,
    );
  }
}
