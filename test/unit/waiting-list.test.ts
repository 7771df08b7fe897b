import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { WaitingList } from '../../src/engine/live/waiting-list.ts';
import { scanStores } from '../../src/scanner/inventory.ts';
import { ownFolders } from '../../src/system/host.ts';
import { move, put, tempFolder } from '../support/home.ts';
import { Rollout } from '../support/transcripts.ts';

function homeWithThread() {
  const host = { home: fs.realpathSync(tempFolder()), platform: process.platform, env: {} };
  return { host, file: new Rollout(path.join(host.home, '.codex')).turn('Hello.').file };
}

describe('The list of waiting actions', () => {
  it('opens as version 0.2 stored it, with paths', async () => {
    const { host, file } = homeWithThread();
    put(
      ownFolders(host).state,
      'waiting.json',
      JSON.stringify([{ action: 'optimize', session: file, time: 1 }]),
    );
    const inventory = await scanStores(host);
    assert.deepEqual(new WaitingList(host).read(inventory), [
      { action: 'optimize', session: inventory.sessions[0].key, time: 1 },
    ]);
  });

  it('still names a session that was archived meanwhile', async () => {
    const { host, file } = homeWithThread();
    const before = await scanStores(host);
    new WaitingList(host).add([{ action: 'optimize', session: before.sessions[0].key }], before);
    move(file, path.join(host.home, '.codex/archived_sessions', path.basename(file)));
    const after = await scanStores(host);
    assert.ok(after.sessions[0].archived);
    assert.equal(new WaitingList(host).read(after)[0].session, after.sessions[0].key);
  });
});
