import assert from 'node:assert/strict';
import { readFrom, withRecentTurns } from '../../src/agents/codex/rollout/cut-points.ts';

const KINDS = { T: 'turn', m: 'message', C: 'compaction' };

/** One mark for each character, at its position: a Turn, a message, a Compaction, or a rollback of so many turns. */
const marksOf = (picture) =>
  [...picture].map((mark, at) =>
    KINDS[mark] ? { at, kind: KINDS[mark] } : { at, kind: 'rollback', turns: Number(mark) },
  );

const cutPoints = (picture, offset, turnsBack) =>
  [...new Set(withRecentTurns(marksOf(picture), { offset, turnsBack }))].sort((a, b) => a - b);

describe('Cut points', () => {
  it('are read from the last compaction before them', () => {
    const marks = marksOf('TmTCTmTCTm');
    assert.deepEqual(
      [3, 4, 7, 10].map((cut) => readFrom(marks, cut).start),
      [0, 3, 3, 7],
    );
  });

  it('pass over a compaction that a rollback took back', () => {
    assert.equal(readFrom(marksOf('TmTCTmC1'), 8).start, 3);
    assert.equal(readFrom(marksOf('TmTCTmC1'), 7).start, 6);
  });

  it('include the turns of the last two messages, also behind turns that only compact', () => {
    assert.deepEqual(cutPoints('TmTmTmTCTC', 10, 2), [2, 4, 6, 8, 10]);
  });

  it('of a fork reach back only as far as its own turns fall short', () => {
    assert.deepEqual(cutPoints('TmTmTm', 4, 0), [4]);
    assert.deepEqual(cutPoints('TmTmTm', 4, 1), [2, 4]);
  });

  it('go by the messages in a rollout that marks no turns', () => {
    assert.deepEqual(cutPoints('mmCm', 4, 2), [1, 3, 4]);
  });
});
