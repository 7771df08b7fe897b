import { LastText } from './last-text.ts';
import { Matcher } from './matcher.ts';
import { LONG_TEXT, type Shape, Value } from './outline.ts';
import type { PrefixFinder } from './repeated-prefix.ts';
import { PayloadTap, Tap } from './taps.ts';
import { byteSet, type Window } from './window.ts';

export const DEEPEST_NESTING = 1000;
export const MOST_VALUES_IN_LINE = 2_000_000;
/** A token up to this long is seen whole. Labels are cut here, and a longer number makes its line damaged. */
export const LOOKAHEAD = 2048;

export interface Line {
  start: number;
  /** After the newline, if there is one. */
  end: number;
  terminated: boolean;
  /** Missing when the line is not a JSON object. */
  record: Value | undefined;
  /** The limit that the line is past, if any. */
  pastLimit: string | undefined;
}

/** Gets each line that is not blank. The line and its labels hold only during the call. Returns false to stop. */
export type LineHandler = (line: Line) => boolean | void;

// What may come next.
const RECORD = 0;
const FIRST_KEY = 1;
const KEY = 2;
const COLON = 3;
const FIRST_ITEM = 4;
const VALUE = 5;
const SEPARATOR = 6;
const LINE_END = 7;
const MORE_STRING = 8;
const DAMAGED = 9;

const NEWLINE = 0x0a;
const QUOTE = 0x22;
const COMMA = 0x2c;
const OPEN_ARRAY = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const BOM = Buffer.from('\ufeff');
/** By their first byte. */
const LITERALS = new Map(
  ['true', 'false', 'null'].map((literal) => [literal.charCodeAt(0), Buffer.from(literal)]),
);
const DIGITS = byteSet('0123456789');
/** Returned for a token that the window cuts short. */
const INCOMPLETE = -1;

const lastText = new LastText();

/** An open object or array, and the member of it that is being read. */
class Frame {
  matcher: Matcher | undefined = undefined;
  isArray = false;
  start = 0;
  /** Made only once something in it is reported. */
  value: Value | undefined = undefined;
  tap: Tap | undefined = undefined;
  index = 0;
  separator = 0;
  /** The member's key, or undefined while it is still only bytes in the window. */
  key: string | undefined = '';
  keyStart = 0;
  keyEnd = 0;
  reported: Value | undefined = undefined;
}

/** A string that goes on past the window. */
interface OpenString {
  isKey: boolean;
  value: Value | undefined;
  tap: Tap | PayloadTap | undefined;
}

/** Checks JSON Lines byte by byte, in memory that does not depend on a line's length, and outlines each record. */
export class Tokenizer {
  stopped = false;
  /** From the end of the repeated prefix before the last to the start of the last. */
  bytesBetweenRepeats = 0;
  private lastRepeatEnd = 0;
  private readonly window: Window;
  private readonly root: Matcher;
  private readonly onLine: LineHandler;
  /** The file is one JSON document, in which a newline is only white space. */
  private readonly isDocument: boolean;
  private readonly prefixFinder: PrefixFinder | undefined;
  private readonly frames = [new Frame()];
  private readonly line: Line;
  private depth = 0;
  private state = RECORD;
  /** The shape of the next value. */
  private expected: Matcher | undefined = undefined;
  private openString: OpenString | undefined = undefined;
  private values = 0;
  /** This line's labels whose text may still be only bytes in the window. */
  private readonly labels: Value[] = [];
  private labelCount = 0;
  private atEnd = false;

  constructor(
    window: Window,
    shape: Shape,
    onLine: LineHandler,
    isDocument = false,
    prefixFinder?: PrefixFinder,
  ) {
    this.window = window;
    this.root = Matcher.of(shape);
    this.onLine = onLine;
    this.isDocument = isDocument;
    this.prefixFinder = prefixFinder;
    this.line = {
      start: window.offset,
      end: 0,
      terminated: true,
      record: undefined,
      pastLimit: undefined,
    };
  }

  /** Reads what the window holds, and leaves in it only a token that was cut short. Returns how many bytes after it are dealt with too. */
  read(atEnd: boolean): number {
    const window = this.window;
    this.atEnd = atEnd;
    if (window.filled < BOM.length && !atEnd) return 0;
    const position = this.run(window.offset === 0 && window.startsWith(0, BOM) ? BOM.length : 0);
    if (atEnd) {
      if (!this.stopped) this.endLine(window.filled, false);
      return 0;
    }
    for (let depth = 1; depth <= this.depth; depth++) {
      this.frames[depth].tap?.drain(window, position);
      this.keyOf(this.frames[depth]);
    }
    while (this.labelCount > 0) void this.labels[--this.labelCount].text;
    return window.discard(position);
  }

  private run(position: number): number {
    const { bytes, filled } = this.window;
    while (position < filled) {
      const state = this.state;
      const byte = bytes[position];
      let next = position + 1;
      if (state >= MORE_STRING) {
        next = state === DAMAGED ? this.skipLine(position) : this.continueString(position);
        if (this.stopped || this.state === MORE_STRING) return next;
      } else if (byte === QUOTE) {
        if (state === KEY || state === FIRST_KEY) next = this.readKey(position);
        else if (state === VALUE || state === FIRST_ITEM) next = this.readString(position);
        else this.damage();
      } else if (byte === COMMA && state === SEPARATOR) this.nextMember(position);
      else if (byte === 0x3a && state === COLON) this.state = VALUE;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
        this.close(position, byte === CLOSE_ARRAY);
      } else if (byte === NEWLINE && !this.isDocument) {
        this.endLine(next, true);
        if (this.stopped) return next;
      } else if (byte === 0x20 || byte === 0x0d || byte === 0x09 || byte === NEWLINE) {
        // White space.
      } else if (state === VALUE || state === FIRST_ITEM) {
        if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
          next = this.open(position, byte === OPEN_ARRAY);
        } else next = this.readScalar(position);
      } else if (byte === OPEN_OBJECT && state === RECORD) {
        this.expected = this.root;
        this.open(position, false);
        this.container(1);
      } else this.damage();
      if (next === INCOMPLETE) break;
      position = next;
    }
    return position;
  }

  private open(position: number, isArray: boolean): number {
    if (this.depth === DEEPEST_NESTING) {
      this.exceed(`JSON nested over ${DEEPEST_NESTING.toLocaleString('en-US')} deep`);
      return position;
    }
    const matcher = this.expected;
    this.depth++;
    this.frames[this.depth] ??= new Frame();
    const frame = this.frames[this.depth];
    frame.matcher = matcher;
    frame.isArray = isArray;
    frame.start = this.window.offset + position;
    frame.separator = frame.start;
    frame.value = undefined;
    frame.reported = undefined;
    frame.tap = undefined;
    frame.index = 0;
    frame.key = '';
    this.state = isArray ? FIRST_ITEM : FIRST_KEY;
    if (matcher === undefined) return position + 1;
    this.expected = matcher.items;
    const keepSource = matcher.source !== undefined;
    if (matcher.fingerprint || keepSource) {
      frame.tap = new Tap(frame.start, matcher.fingerprint, keepSource);
    }
    if (matcher.always || keepSource) this.container(this.depth);
    return isArray && matcher.repeats ? this.skipRepeatedPrefix(position) : position + 1;
  }

  /** Jumps over the items that the array which was just opened shares with an earlier one, perhaps past the window. */
  private skipRepeatedPrefix(bracket: number): number {
    const frame = this.frames[this.depth];
    const repeatedPrefix = this.atEnd ? undefined : this.prefixFinder?.find(frame.start);
    if (!repeatedPrefix) return bracket + 1;
    this.container(this.depth).repeatedPrefix = repeatedPrefix;
    this.bytesBetweenRepeats = frame.start - this.lastRepeatEnd;
    this.lastRepeatEnd = frame.start + repeatedPrefix.length;
    frame.index = repeatedPrefix.count - 1;
    if (this.state !== DAMAGED) this.state = SEPARATOR;
    return bracket + repeatedPrefix.length;
  }

  private nextMember(position: number): void {
    const frame = this.frames[this.depth];
    this.endMember(frame, position);
    frame.index++;
    if (frame.isArray) this.expected = frame.matcher?.items;
    this.state = frame.isArray ? VALUE : KEY;
  }

  private endMember(frame: Frame, position: number): void {
    if (frame.matcher === undefined) return;
    frame.separator = this.window.offset + position;
    if (frame.reported) frame.reported.after = frame.separator;
    frame.reported = undefined;
  }

  private close(position: number, isArray: boolean): void {
    const frame = this.frames[this.depth];
    const isEmpty = this.state === (isArray ? FIRST_ITEM : FIRST_KEY);
    if (!isEmpty && (this.state !== SEPARATOR || frame.isArray !== isArray)) return this.damage();
    const value = frame.value;
    if (value) {
      this.endMember(frame, position);
      value.end = this.window.offset + position + 1;
      value.size = isEmpty ? 0 : frame.index + 1;
      frame.tap?.finish(this.window, position + 1, value);
    }
    this.state = --this.depth === 0 ? LINE_END : SEPARATOR;
  }

  private readKey(quote: number): number {
    const window = this.window;
    window.escaped = false;
    const end = window.skipString(quote + 1);
    const isClosed = window.bytes[end] === QUOTE;
    if (!isClosed && this.mustWait(quote)) return INCOMPLETE;
    const frame = this.frames[this.depth];
    const matcher = frame.matcher;
    if (matcher === undefined || !isClosed || end - quote > LOOKAHEAD / 2) {
      this.expected = undefined;
    } else {
      const member = matcher.member(window, quote + 1, end);
      this.expected = member ? member.matcher : matcher.otherKeys;
      frame.key = member?.key;
      frame.keyStart = quote + 1;
      frame.keyEnd = end;
    }
    if (!isClosed) return this.leaveOpen(end, { isKey: true, value: undefined, tap: undefined });
    this.state = COLON;
    return end + 1;
  }

  private readString(quote: number): number {
    const window = this.window;
    const matcher = this.expected;
    const start = quote + 1;
    window.escaped = false;
    if (matcher?.take === 'media') return this.readMedia(quote);
    const isText = matcher?.take === 'text';
    const mayRepeat = isText && lastText.mayBeAt(window, start);
    if (mayRepeat && !this.atEnd && start + lastText.length > window.filled) return INCOMPLETE;
    const repeats = mayRepeat && lastText.isAt(window, start);
    const end = repeats ? start + lastText.length - 1 : window.skipString(start);
    const isClosed = window.bytes[end] === QUOTE;
    if (!isClosed && this.mustWait(quote)) return INCOMPLETE;
    if (!this.endScan(end)) return end;
    let value: Value | undefined;
    let tap: Tap | undefined;
    if (matcher !== undefined) {
      const isLongText = isText && end - start >= LONG_TEXT;
      const keepSource = matcher.keepsString(window, start);
      if (matcher.always || keepSource || isLongText || (isText && end === start)) {
        value = this.report('string', quote, end + 1);
        if (matcher.take === 'label') {
          this.offerText(value, start, Math.min(end, start + LOOKAHEAD / 2));
        } else if (keepSource || (isLongText && !isClosed)) {
          tap = new Tap(window.offset + start, isLongText, keepSource);
        } else if (isLongText) {
          value.fingerprint = repeats
            ? lastText.fingerprint
            : lastText.remember(window.slice(start, end));
        }
      }
    }
    return this.endString(end, value, tap);
  }

  private readMedia(quote: number): number {
    const window = this.window;
    if (this.mustWait(quote) && window.bytes[window.skipString(quote + 1)] !== QUOTE) {
      return INCOMPLETE;
    }
    window.escaped = false;
    const tap = new PayloadTap(window, quote + 1);
    const end = tap.skip(window);
    return this.endScan(end)
      ? this.endString(end, this.report('string', quote, end + 1), tap)
      : end;
  }

  /** Says whether a string that was scanned up to `end` is sound so far. */
  private endScan(end: number): boolean {
    this.state = this.window.bytes[end] === QUOTE || this.isCutShort(end) ? SEPARATOR : DAMAGED;
    return this.state !== DAMAGED;
  }

  private endString(
    end: number,
    value: Value | undefined,
    tap: Tap | PayloadTap | undefined,
  ): number {
    if (this.window.bytes[end] !== QUOTE) return this.leaveOpen(end, { isKey: false, value, tap });
    if (value) tap?.finish(this.window, end, value);
    return end + 1;
  }

  /** Whether too little of the token is in the window to judge it, and more will come. */
  private mustWait(start: number): boolean {
    return !this.atEnd && this.window.filled - start < LOOKAHEAD;
  }

  /** Whether a string stopped only because the window ends, perhaps inside an escape. */
  private isCutShort(stop: number): boolean {
    const { bytes, filled } = this.window;
    return !this.atEnd && (stop >= filled || (bytes[stop] === BACKSLASH && filled - stop < 6));
  }

  private leaveOpen(stop: number, string: OpenString): number {
    string.tap?.drain(this.window, stop);
    this.openString = string;
    if (this.state !== DAMAGED) this.state = MORE_STRING;
    return stop;
  }

  private continueString(position: number): number {
    const window = this.window;
    const { isKey, value, tap } = this.openString!;
    window.escaped = false;
    const end = tap instanceof PayloadTap ? tap.skip(window) : window.skipBase64(position);
    if (window.bytes[end] !== QUOTE) {
      if (this.isCutShort(end)) tap?.drain(window, end);
      else this.damage();
      return end;
    }
    if (value) {
      value.end = window.offset + end + 1;
      tap?.finish(window, end, value);
    }
    this.state = isKey ? COLON : SEPARATOR;
    return end + 1;
  }

  private readScalar(start: number): number {
    const window = this.window;
    const byte = window.bytes[start];
    const literal = DIGITS[byte] === 1 ? undefined : LITERALS.get(byte);
    const end = literal
      ? start + (window.startsWith(start, literal) ? literal.length : 0)
      : skipNumber(window.bytes, start);
    // A cut "1e+" or "fals" looks finished, or wrong, a few bytes before the window ends.
    if (window.filled - end < 6 && this.mustWait(start)) return INCOMPLETE;
    if (end === start || end - start > LOOKAHEAD / 2) {
      this.damage();
      return start;
    }
    this.state = SEPARATOR;
    if (this.expected?.always) this.offerText(this.report('scalar', start, end), start, end);
    return end;
  }

  private offerText(value: Value, start: number, end: number): void {
    value.offerText(this.window, start, end);
    this.labels[this.labelCount++] = value;
  }

  private report(kind: Value['kind'], start: number, end: number): Value {
    const value = this.addMember(this.depth, kind, this.window.offset + start);
    value.end = this.window.offset + end;
    return value;
  }

  private addMember(depth: number, kind: Value['kind'], start: number): Value {
    if (depth === 0) return new Value(kind, undefined, '', start, start);
    const frame = this.frames[depth];
    const value = new Value(kind, this.container(depth), this.keyOf(frame), start, frame.separator);
    if (++this.values > MOST_VALUES_IN_LINE) {
      this.exceed(`over ${MOST_VALUES_IN_LINE.toLocaleString('en-US')} parts in one line`);
    }
    frame.reported = value;
    return value;
  }

  private container(depth: number): Value {
    const frame = this.frames[depth];
    return (frame.value ??= this.addMember(
      depth - 1,
      frame.isArray ? 'array' : 'object',
      frame.start,
    ));
  }

  private keyOf(frame: Frame): string | number {
    return frame.isArray
      ? frame.index
      : (frame.key ??= this.window.decode(frame.keyStart, frame.keyEnd));
  }

  private exceed(limit: string): void {
    this.line.pastLimit = limit;
    this.state = DAMAGED;
  }

  private damage(): void {
    this.state = DAMAGED;
  }

  private skipLine(position: number): number {
    const { bytes, filled } = this.window;
    const newline = this.isDocument ? filled : bytes.indexOf(NEWLINE, position);
    if (newline >= filled) return filled;
    this.endLine(newline + 1, true);
    return newline + 1;
  }

  private endLine(end: number, terminated: boolean): void {
    const line = this.line;
    line.end = this.window.offset + end;
    line.terminated = terminated;
    line.record = this.state === LINE_END ? this.frames[1].value : undefined;
    if (this.state !== RECORD && this.onLine(line) === false) this.stopped = true;
    line.start = line.end;
    line.pastLimit = undefined;
    this.state = RECORD;
    this.depth = 0;
    this.values = 0;
    this.labelCount = 0;
  }
}

/** The end of the longest JSON number at `start`, which is `start` itself when there is none. */
function skipNumber(bytes: Buffer, start: number): number {
  let end = bytes[start] === 0x2d ? start + 1 : start;
  if (DIGITS[bytes[end]] === 0) return start;
  if (bytes[end++] !== 0x30) while (DIGITS[bytes[end]] === 1) end++;
  if (bytes[end] === 0x2e && DIGITS[bytes[end + 1]] === 1) {
    for (end += 2; DIGITS[bytes[end]] === 1;) end++;
  }
  if ((bytes[end] | 0x20) !== 0x65) return end;
  let exponent = bytes[end + 1] === 0x2b || bytes[end + 1] === 0x2d ? end + 2 : end + 1;
  if (DIGITS[bytes[exponent]] === 0) return end;
  while (DIGITS[bytes[exponent]] === 1) exponent++;
  return exponent;
}
