import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { fingerprintOf } from '../../src/jsonl/fingerprint.ts';
import { readSource } from '../../src/jsonl/read.ts';

// FUZZ_RUNS=200000 FUZZ_SEED=7 npx mocha test/cli/reader.test.ts --timeout 0 makes a long run of it.
const RUNS = {
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_RUNS ?? 1500),
};

const everything = (leaf) => {
  const shape = { always: true, ...leaf };
  return Object.assign(shape, { items: shape, otherKeys: shape });
};

/** What the reader makes of bytes that arrive in pieces of these sizes, the last size repeating. */
async function read(bytes, shape, sizes, describe, options) {
  let [position, turn] = [0, 0];
  const source = {
    read(target) {
      const count = bytes.copy(
        target,
        0,
        position,
        position + Math.min(target.length, sizes[Math.min(turn++, sizes.length - 1)]),
      );
      position += count;
      return count;
    },
    skip: (count) => void (position += count),
    readAt: (target, offset) => bytes.subarray(offset).copy(target),
  };
  const lines = [];
  await readSource(
    source,
    shape,
    ({ record, start, end }) => void lines.push([start, end, record && describe(record)]),
    options,
  );
  return lines;
}

/** The JSON value that an outline of everything stands for, from its spans alone. */
function rebuild(value, bytes) {
  if (value.kind === 'array') return value.children.map((child) => rebuild(child, bytes));
  if (value.kind === 'object')
    return Object.fromEntries(value.children.map((child) => [child.key, rebuild(child, bytes)]));
  return JSON.parse(bytes.toString('utf8', value.start, value.end));
}

function parseLines(bytes) {
  const lines = [];
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf(10, start) + 1 || bytes.length;
    const text = bytes.toString('utf8', start, end).replace(start === 0 ? /^\ufeff/ : '', '');
    if (/^[ \t\r\n]*$/.test(text)) continue;
    try {
      lines.push([start, end, /^[ \t\r]*\{/.test(text) ? JSON.parse(text) : undefined]);
    } catch {
      lines.push([start, end, undefined]);
    }
  }
  return lines;
}

const longText = fc
  .tuple(
    fc.constantFrom('A', 'é', '\n', '"', '\\', '😀', '\u0001', 'ab/'),
    fc.integer({ min: 900, max: 3000 }),
  )
  .map(([unit, times]) => unit.repeat(times));
const record = fc.dictionary(
  fc.string({ unit: 'binary', maxLength: 6 }),
  fc.oneof({ arbitrary: fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' }), weight: 3 }, longText),
  { maxKeys: 4 },
);
const spelled = fc
  .tuple(record, fc.constantFrom(0, 1))
  .map(([value, indent]) =>
    JSON.stringify(value, null, indent).replaceAll('\n', indent ? '\t' : ''),
  );
const damage = fc.array(
  fc.tuple(
    fc.nat(),
    fc.nat(2),
    fc.constantFrom(
      '',
      ...'"\\{}[],:-.eE+0u \r\n\0\t',
      'tru',
      '\\u12',
      '1e',
      '01',
      '\xff',
      '\xef\xbb\xbf',
    ),
  ),
  { maxLength: 3 },
);
const damaged = (text, edits) =>
  edits.reduce(
    (bytes, [at, removed, put]) =>
      Buffer.concat([
        bytes.subarray(0, at % (bytes.length + 1)),
        Buffer.from(put, 'latin1'),
        bytes.subarray((at % (bytes.length + 1)) + removed),
      ]),
    Buffer.from(text),
  );
const file = fc
  .tuple(
    fc.array(spelled, { minLength: 1, maxLength: 4 }),
    fc.constantFrom('\n', '\r\n', '\n\n'),
    damage,
  )
  .map(([lines, ending, edits]) => damaged(lines.join(ending), edits));
const chunkSizes = fc.array(
  fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 9000 })),
  { minLength: 1 },
);

describe('The JSONL reader', () => {
  it('agrees with JSON.parse on whole and damaged lines, in chunks of any size', () =>
    fc.assert(
      fc.asyncProperty(
        file,
        chunkSizes,
        fc.constantFrom('label', 'text', 'media'),
        async (bytes, sizes, take) => {
          const lines = await read(bytes, everything({ take }), sizes, (value) =>
            rebuild(value, bytes),
          );
          const expected = parseLines(bytes);
          // A key of over 1 KB is checked but not reported, and only damage makes one here.
          const comparable = (all) =>
            all.map(([start, end, value], i) => [
              start,
              end,
              value && Object.keys(expected[i]?.[2] ?? {}).some((key) => key.length > 150)
                ? 'long key'
                : value,
            ]);
          assert.deepEqual(comparable(lines), comparable(expected));
        },
      ),
      RUNS,
    ));

  it('reads a history that repeats earlier items as it reads any other, however they are damaged', async () => {
    const items = Array.from({ length: 6 }, (_, i) =>
      JSON.stringify({ id: `item ${i}`, text: 'é"\n'.repeat(40 * i) }),
    );
    const history = fc
      .tuple(fc.nat(6), fc.array(fc.nat(5), { maxLength: 2 }))
      .map(
        ([shared, more]) =>
          `{"history":[${[...items.slice(0, shared), ...more.map((i) => items[i])]}]}`,
      );
    const histories = fc
      .tuple(fc.array(history, { minLength: 2, maxLength: 8 }), damage)
      .map(([lines, edits]) => damaged(lines.join('\n'), edits));
    const shape = { keys: { history: { always: true, repeats: true, items: { always: true } } } };
    let echoes = 0;
    const itemsIn = (bytes, sizes, mostKnown) => {
      const known = [];
      const facts = (value) => {
        const { start, size, repeatedPrefix, children = [] } = value.get('history') ?? {};
        const items = [
          ...(repeatedPrefix?.source.items.slice(0, repeatedPrefix.count) ?? []),
          ...children.map((item) => ({ key: item.key, kind: item.kind, end: item.end - start })),
        ];
        if (items.length > 0 && items.every(({ key, kind }, i) => kind === 'object' && key === i))
          known.unshift({ start, items });
        echoes += Number(Boolean(repeatedPrefix));
        return [size, items];
      };
      return read(bytes, shape, sizes, facts, { knownArrays: () => known.slice(0, mostKnown) });
    };
    await fc.assert(
      fc.asyncProperty(histories, chunkSizes, async (bytes, sizes) =>
        assert.deepEqual(await itemsIn(bytes, sizes, 3), await itemsIn(bytes, [1e6], 0)),
      ),
      RUNS,
    );
    assert.ok(echoes > RUNS.numRuns);
  });

  it('takes for a repeat exactly the items that are the same, in histories of megabytes with a changed byte anywhere', () => {
    // A change may lie at the edge of a chunk, or of the bytes that are held.
    const nearEdge = fc
      .tuple(fc.nat(20), fc.constantFrom(0, 4096), fc.integer({ min: -1, max: 1 }))
      .map(([chunks, first, off]) => (chunks << 18) + first + off);
    const step = fc.record({
      added: fc.integer({ min: 1, max: 1_800_000 }),
      changed: fc.option(fc.oneof(fc.nat(7_000_000), nearEdge), { freq: 2 }),
    });
    const shape = { keys: { history: { always: true, repeats: true, items: { always: true } } } };
    return fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 7 }), async (steps) => {
        const [lines, expected, ends] = [[], [], []];
        let array = Buffer.alloc(0);
        for (const { added, changed } of steps) {
          const isChanged =
            changed !== null && /[a-g]/.test(array.toString('latin1', changed, changed + 1));
          expected.push(ends.filter((end) => !isChanged || end <= changed).length);
          array = Buffer.concat([
            array,
            Buffer.from(`${ends.length === 0 ? '[' : ','}{"":"`),
            Buffer.alloc(added, 'abcdefg'),
            Buffer.from('"}'),
          ]);
          if (isChanged) array[changed] ^= 0x10;
          ends.push(array.length);
          lines.push(Buffer.from('{"history":'), array, Buffer.from(']}\n'));
        }
        let known = [];
        const echoed = (value) => {
          const { start, size, repeatedPrefix } = value.get('history');
          known = [{ start, items: ends.slice(0, size).map((end) => ({ end })) }];
          return repeatedPrefix?.count ?? 0;
        };
        assert.deepEqual(
          (
            await read(Buffer.concat(lines), shape, [1e6], echoed, { knownArrays: () => known })
          ).map(([, , count]) => count),
          expected,
        );
      }),
      { ...RUNS, numRuns: RUNS.numRuns / 10 },
    );
  });

  it('finds the damage in a long text or a data URL that repeats the one before', () => {
    const copies = fc
      .tuple(longText, fc.constantFrom('', 'data:image\\/png\\u003bbase64\\u002C'))
      .map(([text, header]) => `{"value":"${header}${JSON.stringify(text).slice(1)}}\n`);
    const bytes = fc
      .tuple(copies, damage, fc.boolean())
      .map(([line, edits, isUpper]) =>
        Buffer.concat([
          Buffer.from(line),
          damaged(line + line, edits),
          Buffer.from(isUpper ? line.replace('\\u', '\\U') : line),
        ]),
      );
    return fc.assert(
      fc.asyncProperty(
        bytes,
        chunkSizes,
        fc.constantFrom('text', 'media'),
        async (bytes, sizes, take) => {
          const isSound = ({ start, end, fingerprint }) =>
            fingerprint === 0 || fingerprint === fingerprintOf(bytes.subarray(start + 1, end - 1));
          const lines = await read(bytes, { otherKeys: { take } }, sizes, (value) =>
            value.children.every(isSound),
          );
          assert.deepEqual(
            lines,
            parseLines(bytes).map(([start, end, value]) => [start, end, value && true]),
          );
        },
      ),
      RUNS,
    );
  });

  it('finds the damage in a long payload that repeats a whole one', () => {
    const data = 'QUJD/+xy'.repeat(20_000);
    const line = (payload) => `{"url":"data:image/png;base64,${payload}"}\n`;
    const copy = fc
      .tuple(
        fc.nat(data.length),
        fc.constantFrom('', '\0', '\n', '\x1f', '"', '\\', '\\n', '\\/', 'é'),
      )
      .map(([at, put]) => line(data.slice(0, at) + put + data.slice(at)));
    const sizes = fc.array(fc.integer({ min: 20_000, max: 300_000 }), { minLength: 1 });
    const expected = ([start, end, value]) => [
      start,
      end,
      value && fingerprintOf(Buffer.from(value.url.split(',')[1])),
    ];
    return fc.assert(
      fc.asyncProperty(fc.array(copy, { maxLength: 3 }), sizes, async (copies, sizes) => {
        const bytes = Buffer.from(
          line(data) + copies.join('') + copies.join('').replaceAll('\\n', '\n'),
        );
        assert.deepEqual(
          await read(
            bytes,
            everything({ take: 'media' }),
            sizes,
            (value) => value.get('url').payload.fingerprint,
          ),
          parseLines(bytes).map(expected),
        );
      }),
      { ...RUNS, numRuns: RUNS.numRuns / 5 },
    );
  });

  it('finds the same with a chunk boundary at every position', async () => {
    const data = 'QUJD/+'.repeat(700);
    const text = 'é"\\\n😀\u0001'.repeat(300);
    const line = JSON.stringify({
      n: [-1.5e21, true, null],
      url: `data:image/png;base64,${data}`,
      escaped: data,
      text,
      part: { text },
    });
    const bytes = Buffer.from(
      `\ufeff${line.replace(`"${data}"`, (bare) => bare.replaceAll('/', '\\/').replaceAll('+', '\\u002B'))}\r\n{"cut":"${data}\n{}`,
    );
    const shape = {
      keys: {
        n: { items: { take: 'label' } },
        url: { take: 'media' },
        escaped: { take: 'media' },
        text: { take: 'text' },
        part: { fingerprint: true, source: [] },
      },
    };
    const facts = (value) => [
      value.key,
      value.start,
      value.end,
      value.text,
      value.fingerprint,
      value.payload,
      value.source,
      value.children.map(facts),
    ];
    const whole = await read(bytes, shape, [1e6], facts);
    const [, url, escaped, , part] = whole[0][2].at(-1);
    assert.deepEqual(
      [url[5].fingerprint, escaped[5].fingerprint, escaped[5].characters],
      [...Array(2).fill(fingerprintOf(Buffer.from(data))), data.length],
    );
    assert.deepEqual(
      [part[6], whole.map(([, , value]) => Boolean(value))],
      [JSON.stringify({ text }), [true, false, true]],
    );
    for (let at = 1; at < bytes.length; at++)
      assert.deepEqual(await read(bytes, shape, [at, 1e6], facts), whole, `at ${at}`);
  });
});
