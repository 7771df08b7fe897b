import fs from 'node:fs';
import { findCodexBinaries, newestOf } from '../../agents/codex/binaries.ts';
import type { Lineage } from '../../agents/codex/lineage.ts';
import { HELD_BY_CODEX } from '../../agents/codex/liveness.ts';
import { getOrAdd, once, sum } from '../../model/collections.ts';
import type { Session } from '../../model/inventory.ts';
import { changedMeanwhile, Refusal } from '../../model/refusal.ts';
import { readSettings } from '../../system/settings.ts';
import { isAtLeast } from '../../system/versions.ts';
import { AppServer } from '../codex/app-server.ts';
import type { CodexHome } from '../codex/home.ts';
import type { Bench, Run } from '../job.ts';
import type { Deletion, Group } from './delete.ts';
import { checkRemovable } from './remover.ts';

const DELETES_SINCE = '0.140.0';

const isThere = (session: Session): boolean => session.transcripts.some((file) => fs.existsSync(file.path));

/** Codex takes a thread's every rollout and subagent, also those that we do not list because they lie behind a link or in another home. */
function checkNothingElseGoes(group: Group, home: CodexHome, lineage: Lineage): void {
  const files = new Set(group.flatMap((session) => session.transcripts.map((file) => file.path)));
  const relatives = group.flatMap(({ id }) => {
    const indexed = home.indexedSubagentsOf(id).flatMap((thread) => lineage.ofThread(thread.id));
    return [...lineage.ofThread(id), ...lineage.subagentsOf(id), ...indexed];
  });
  const other = relatives.find((rollout) => !files.has(rollout.path) && fs.existsSync(rollout.path));
  if (other) throw new Refusal('depended-on', `${other.path} belongs to it, and is not among what we would delete.`);
}

/** Codex deletes its own threads, so that its index stays right. */
export class CodexDeletion implements Deletion {
  private readonly bench: Bench;
  private readonly servers = new Map<string, Promise<AppServer>>();
  private readonly sessionsByFile = once(() => new Map(this.bench.inventory.sessions.flatMap((session) => session.transcripts.map((file) => [file.path, session]))));

  /** The newest, which knows every index that the others may have made. */
  private readonly binary = once(async (): Promise<string | undefined> => {
    const newest = newestOf(await findCodexBinaries(this.bench.host, readSettings(this.bench.host), this.bench.pace.signal));
    return isAtLeast(newest?.version, DELETES_SINCE) ? newest!.path : undefined;
  });

  constructor(bench: Bench) {
    this.bench = bench;
  }

  async check(group: Group, going: Set<Session>): ReturnType<Deletion['check']> {
    if (!(await this.binary())) {
      throw new Error(
        `Deleting goes through Codex ${DELETES_SINCE} or later, and none was found on PATH, in its editor extension or in its desktop app. Name it in CODEX_BIN or the codexBinary setting.`,
      );
    }
    const home = this.bench.codexHomes.at(group[0].store);
    this.checkRollouts(group, home, await home.lineage(), (file) => going.has(this.sessionsByFile().get(file)!));
    return { extras: group[0].transcripts.slice(0, -1).map((file) => file.path), keptBytes: 0 };
  }

  async run(group: Group, run: Run): Promise<void> {
    const { host, codexHomes } = this.bench;
    const { store, path } = group[0];
    const home = codexHomes.at(store);
    // Codex looks for forks only in its own home.
    const isGoing = (file: string): boolean => !fs.existsSync(file) || group.includes(this.sessionsByFile().get(file)!);
    this.checkRollouts(group, home, await home.recentLineage(path), isGoing);
    home.adoptRows(group.map(({ id }) => id));
    const server = await getOrAdd(this.servers, store, async () => run.keep(await AppServer.start(host, (await this.binary())!, store, run.pace.signal)));
    try {
      // Deleting a parent takes the subagents that Codex's index knows of. Any others go one by one.
      for (const session of group) if (isThere(session)) await server.call('thread/delete', { threadId: session.id });
    } catch (error) {
      throw /active writer/.test(String(error)) ? new Refusal('in-use', HELD_BY_CODEX) : error;
    } finally {
      run.outcome.freedBytes += sum(group, (session) => (isThere(session) ? 0 : session.bytes));
    }
    const left = group.find(isThere);
    if (left) throw new Error(`Codex reported success, but ${left.path} is still there.`);
  }

  private checkRollouts(group: Group, home: CodexHome, lineage: Lineage, isGoing: (file: string) => boolean): void {
    for (const file of group.flatMap((session) => session.transcripts)) {
      checkRemovable(home.root, file.path);
      const rollout = lineage.at(file.path);
      if (!rollout) throw changedMeanwhile();
      const doubt = home.doubtAboutForks(rollout);
      if (doubt) throw doubt;
      home.checkOwnsDatabases(rollout);
      const fork = lineage.dependentsOf(rollout.rolloutId).find(({ path }) => !isGoing(path));
      if (fork) throw new Refusal('depended-on', `Its fork ${fork.threadId} still reads its history. Delete the fork first, or with it.`);
    }
    checkNothingElseGoes(group, home, lineage);
    const unlistedParent = lineage.ofThread(group[0].parentId ?? '').find(({ path }) => this.sessionsByFile().get(path)?.store !== home.root);
    if (unlistedParent) throw new Refusal('depended-on', `It is a subagent of ${unlistedParent.path}, which lies behind a link or in another home.`);
  }
}
