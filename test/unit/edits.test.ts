import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { fill } from '../../src/jsonl/byte-source.ts';
import { readObject } from '../../src/jsonl/read.ts';
import { FileSource } from '../../src/jsonl/source.ts';
import { EditedSource } from '../../src/storage/edits/edited-source.ts';
import { Edits } from '../../src/storage/edits/edits.ts';
import { cutEdit } from '../../src/storage/edits/lossy.ts';
import { keepOnly, removeMembers } from '../../src/transcript/text-edit.ts';
import { put, tempFolder } from '../support/home.ts';

const SEEDED = { seed: 11, numRuns: 200 };

const spliced = (bytes, edits) =>
  edits.reduceRight(
    (text, { start, end, put }) =>
      Buffer.concat([text.subarray(0, start), Buffer.from(put), text.subarray(end)]),
    bytes,
  );

/** A text as stretches, each of which stays or gives way to another. */
const editedTexts = fc
  .array(
    fc.record({
      stays: fc.string({ minLength: 1 }),
      goes: fc.string(),
      put: fc.string({ unit: 'grapheme' }),
    }),
  )
  .map((parts) => {
    let text = '';
    const edits = parts.map(({ stays, goes, put }) => {
      text += stays + goes;
      return { start: text.length - goes.length, end: text.length, put };
    });
    return { bytes: Buffer.from(`${text}.`), edits };
  });

describe('Edits', () => {
  it('give the same bytes as splicing, in reads of any size', async () => {
    const folder = tempFolder();
    const property = fc.asyncProperty(
      editedTexts,
      fc.integer({ min: 1, max: 40 }),
      async ({ bytes, edits }, size) => {
        using source = new EditedSource(
          new FileSource(put(folder, 'text', bytes)),
          Edits.of(edits),
        );
        const pieces = [];
        do {
          const piece = Buffer.alloc(size);
          pieces.push(piece.subarray(0, await fill(source, piece)));
        } while (pieces.at(-1).length > 0);
        assert.deepEqual(Buffer.concat(pieces), spliced(bytes, edits));
      },
    );
    await fc.assert(property, SEEDED);
  });

  it('tell where each byte that stays ends up', () => {
    const property = fc.property(editedTexts, ({ bytes, edits }) => {
      const all = Edits.of(edits);
      const result = spliced(bytes, edits);
      assert.equal(bytes.length + all.growth, result.length);
      for (const { start } of edits) {
        // The byte before an edit always stays. An insertion at an offset comes after what ends there.
        const earlier = edits.filter((edit) => edit.start < start - 1);
        assert.equal(all.moved(start - 1), spliced(bytes.subarray(0, start - 1), earlier).length);
      }
    });
    fc.assert(property, SEEDED);
  });

  it('are refused when they overlap', async () => {
    const edits = [
      { start: 0, end: 3, put: '' },
      { start: 2, end: 4, put: '' },
    ];
    using source = new EditedSource(
      new FileSource(put(tempFolder(), 'text', 'abcdef')),
      Edits.of(edits),
    );
    await assert.rejects(fill(source, Buffer.alloc(10)), /overlap/);
  });

  it('take any members out of an array and leave valid JSON, however it is spaced', async () => {
    const shape = { keys: { list: { always: true, items: { always: true } } } };
    const property = fc.asyncProperty(
      fc.array(fc.boolean(), { minLength: 1 }),
      fc.nat(2),
      async (goes, indent) => {
        const list = goes.map((_, number) => ({ number }));
        const json = Buffer.from(JSON.stringify({ list }, null, indent));
        const both = await readObject(json, shape, (record) => [
          removeMembers(record.items('list').filter((_, i) => goes[i])),
          keepOnly(
            record.get('list'),
            record.items('list').filter((_, i) => !goes[i]),
          ),
        ]);
        for (const edits of both) {
          assert.deepEqual(JSON.parse(spliced(json, edits)), {
            list: list.filter((_, i) => !goes[i]),
          });
        }
      },
    );
    await fc.assert(property, SEEDED);
  });

  it('never cut a text inside a character, an escape or a surrogate pair', () => {
    const pieces = fc.constantFrom('a', 'é', '😀', '\\n', '\\\\', '\\u00e9', '\\ud83d\\ude00');
    const property = fc.property(
      fc.array(pieces, { minLength: 450, maxLength: 500 }),
      (content) => {
        const json = Buffer.from(`"${content.join('')}"`);
        const edit = cutEdit({ start: 1, end: json.length - 1 }, ({ start, end }) =>
          json.subarray(start, end),
        );
        const [, start] = /^([^]*)\n\[.* cut by Agent Storage\]$/.exec(
          JSON.parse(spliced(json, [edit])),
        );
        assert.ok(start.isWellFormed() && JSON.parse(json).startsWith(start));
      },
    );
    fc.assert(property, SEEDED);
  });
});
