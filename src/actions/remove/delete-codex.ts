import fs from 'node:fs';
import { HELD_BY_CODEX } from '../../agents/codex/agent.ts';
import { findCodexBinaries } from '../../agents/codex/binaries.ts';
import { once, sum } from '../../model/collections.ts';
import type { Session } from '../../model/inventory.ts';
import { Refusal } from '../../model/refusal.ts';
import { readSettings } from '../../system/settings.ts';
import { byVersion, isAtLeast } from '../../system/versions.ts';
import { AppServer } from '../codex/app-server.ts';
import type { Bench, Run } from '../job.ts';
import type { Deletion, Group } from './delete.ts';
import { checkRemovable } from './remover.ts';

const DELETES_SINCE = '0.140.0';

/** Codex deletes its own threads, so that its index stays right. */
export class CodexDeletion implements Deletion {
  private readonly bench: Bench;
  private readonly servers = new Map<string, AppServer>();
  private readonly goingPaths = new WeakMap<Set<Session>, Set<string>>();

  /** The newest, which knows every index that the others may have made. */
  private readonly binary = once((): string | undefined => {
    const able = findCodexBinaries(this.bench.host, readSettings(this.bench.host)).filter(({ version }) => isAtLeast(version, DELETES_SINCE));
    return able.sort((a, b) => byVersion(b.version!, a.version!))[0]?.path;
  });

  constructor(bench: Bench) {
    this.bench = bench;
  }

  async check(group: Group, going: Set<Session>): ReturnType<Deletion['check']> {
    if (!this.binary()) {
      throw new Error(
        `Deleting goes through Codex ${DELETES_SINCE} or later, and none was found on PATH, in its editor extension or in its desktop app. Name it in CODEX_BIN or the codexBinary setting.`,
      );
    }
    if (!this.goingPaths.has(going)) this.goingPaths.set(going, new Set([...going].flatMap((session) => session.transcripts.map((file) => file.path))));
    const lineage = await this.bench.codexHomes(group[0].store).lineage();
    for (const file of group.flatMap((session) => session.transcripts)) {
      checkRemovable(group[0].store, file.path);
      const fork = lineage.dependentsOf(lineage.at(file.path)?.rolloutId ?? '').find(({ path }) => !this.goingPaths.get(going)!.has(path));
      if (fork) throw new Refusal('depended-on', `Its fork ${fork.threadId} still reads its history. Delete the fork first, or with it.`);
    }
    return { extras: group[0].transcripts.slice(0, -1).map((file) => file.path), keptBytes: 0 };
  }

  async run(group: Group, run: Run): Promise<void> {
    const { store } = group[0];
    if (!this.servers.has(store)) this.servers.set(store, run.keep(await AppServer.start(this.bench.host, this.binary()!, store)));
    const isThere = (session: Session): boolean => session.transcripts.some((file) => fs.existsSync(file.path));
    try {
      // Deleting a parent takes the subagents that Codex's index knows of. Any others go one by one.
      for (const session of group) if (isThere(session)) await this.servers.get(store)!.call('thread/delete', { threadId: session.id });
    } catch (error) {
      throw /active writer/.test(String(error)) ? new Refusal('in-use', HELD_BY_CODEX) : error;
    } finally {
      run.outcome.freedBytes += sum(group, (session) => (isThere(session) ? 0 : session.bytes));
    }
    const left = group.find(isThere);
    if (left) throw new Error(`Codex reported success, but ${left.path} is still there.`);
  }
}
