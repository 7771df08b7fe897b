import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { Family } from '../../src/model/family.ts';

const session = (id, parentId = null, facts = {}) => ({
  id,
  parentId,
  store: '/home',
  path: `/home/app/${id}.jsonl`,
  lastUsed: 0,
  transcripts: [],
  ...facts,
});

describe('Families', () => {
  it('hold each session once, parents first, whatever the parents claim', () => {
    const property = fc.property(fc.array(fc.option(fc.nat(12))), (parents) => {
      const sessions = parents.map((parent, id) =>
        session(String(id), parent === null ? null : String(parent)),
      );
      const family = new Family(sessions);
      const members = family.roots.flatMap((root) => family.withDescendants(root));
      assert.equal(members.length, sessions.length);
      assert.deepEqual(new Set(members), new Set(sessions));
      for (const [i, member] of members.entries())
        assert.ok(members.indexOf(family.parent(member)) < i);
    });
    fc.assert(property, { seed: 11, numRuns: 300 });
  });

  it('do not reach into another store', () => {
    const sessions = [session('parent'), session('child', 'parent', { store: '/other' })];
    assert.deepEqual(new Family(sessions).roots, sessions);
  });

  it('give each copy of a project its own subagents', () => {
    const copies = ['app', 'copy'].map((folder) => [
      session('parent', null, { path: `/home/${folder}/parent.jsonl` }),
      session('child', 'parent', { path: `/home/${folder}/parent/subagents/child.jsonl` }),
    ]);
    const family = new Family(copies.flat());
    assert.deepEqual(
      family.roots.map((root) => family.withDescendants(root)),
      copies,
    );
  });

  it('were last used when any member was, by its record or its file', () => {
    const sessions = [
      session('parent', null, { lastUsed: 5 }),
      session('a', 'parent'),
      session('b', 'parent', { transcripts: [{ modified: 9 }] }),
    ];
    const family = new Family(sessions);
    assert.deepEqual(
      sessions.map((member) => family.lastUse(member)),
      [9, 9, 9],
    );
  });
});
