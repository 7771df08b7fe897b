import assert from 'node:assert/strict';
import { codexHomeAt } from '../../src/agents/codex/home/codex-home.ts';
import { expiredIn } from '../../src/agents/codex/remove/retention.ts';
import { newContext } from '../../src/engine/context.ts';
import { isShorterRetention, retentionInForce } from '../../src/model/settings.ts';
import { scanStores } from '../../src/scanner/inventory.ts';
import { FileCaches } from '../../src/system/cache.ts';
import { age, tempFolder } from '../support/home.ts';
import { Rollout } from '../support/transcripts.ts';

/** `threads` maps names to their age in days, and to the name of any base or parent. Resolves to the names that go and that are offered. */
async function expire(threads, { days = 30, saved = [], picked = [], doubt } = {}) {
  const host = { home: tempFolder(), platform: process.platform, env: {}, isNamed: true };
  const rollouts = {};
  for (const [i, [name, [old, { base, parent } = {}]]] of Object.entries(threads).entries()) {
    rollouts[name] = new Rollout(`${host.home}/.codex`, {
      number: i + 1,
      base: rollouts[base],
      parent: rollouts[parent]?.id,
    }).turn(name);
    age(rollouts[name].file, old);
  }
  const inventory = await scanStores(host);
  const [store] = inventory.stores;
  const home = codexHomeAt(store.root, newContext(host, new FileCaches(host), { inventory }));
  const isProtected = (id) => saved.some((name) => rollouts[name].id === id);
  const rule = {
    days,
    picked: new Set(picked.map((name) => rollouts[name].file)),
    mayRemove: () => true,
  };
  const expired = expiredIn(
    { store, sessions: inventory.sessions, isProtected, doubt },
    home,
    await home.lineage(),
    rule,
  );
  const titles = (sessions) => sessions.map(({ title }) => title);
  return { going: titles(expired.sessions), offered: titles(expired.offers).sort() };
}

describe('Retention', () => {
  it('takes what is older, forks before their bases', async () => {
    const threads = { base: [90], fork: [31, { base: 'base' }], recent: [29] };
    assert.deepEqual((await expire(threads)).going, ['fork', 'base']);
  });

  it('of 0 takes nothing', async () => {
    assert.deepEqual((await expire({ ancient: [900] }, { days: 0 })).going, []);
  });

  it('leaves the bases, the parent and the subagents of what stays', async () => {
    const threads = {
      base: [90],
      parent: [90, { base: 'base' }],
      recent: [1, { parent: 'parent' }],
      sibling: [90, { parent: 'parent' }],
      other: [90],
    };
    assert.deepEqual((await expire(threads)).going, ['other']);
  });

  it('leaves what is saved, with its subagents', async () => {
    const threads = { saved: [90], subagent: [90, { parent: 'saved' }], other: [90] };
    assert.deepEqual((await expire(threads, { saved: ['saved'] })).going, ['other']);
  });

  it('only offers sessions when it is not known which are saved', async () => {
    const threads = { first: [90], second: [90] };
    assert.deepEqual(await expire(threads, { doubt: 'No list.' }), {
      going: [],
      offered: ['first', 'second'],
    });
    assert.deepEqual(await expire(threads, { doubt: 'No list.', picked: ['first'] }), {
      going: ['first'],
      offered: ['second'],
    });
  });

  it('is not in force while a program has shortened it, and 0 is the longest', () => {
    assert.equal(retentionInForce({ codexDataRetentionDays: 7, confirmedRetentionDays: 90 }), 0);
    assert.deepEqual([isShorterRetention(3650, 0), isShorterRetention(0, 1)], [true, false]);
  });
});
