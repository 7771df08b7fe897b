import fs from 'node:fs';
import { isPaginated, type Rollout } from '../agents/codex/lineage.ts';
import { readCodexDatabase } from '../agents/codex/threads.ts';
import { type Analysis, DEFAULT_TRIM, TRIM_CHOICES, type TrimOptions } from '../model/analysis.ts';
import { getOrAdd, once, reachable, sum } from '../model/collections.ts';
import { count, formatBytes, shorten } from '../model/format.ts';
import { AGENT_NAMES, type AgentId, type Session } from '../model/inventory.ts';
import { ACTION_NAMES, type RewriteAction, SESSION_ACTIONS, type SessionAction } from '../model/plan.ts';
import { hardLinked, reasonOf, Refusal } from '../model/refusal.ts';
import type { Analyses } from '../scanner/packed.ts';
import { useCheck } from '../scanner/use.ts';
import { compressGate } from './codex/compress-gate.ts';
import { knownTables, projectionFile } from './codex/projection-schema.ts';
import { checkForks } from './codex/transaction.ts';
import { type Bench, type Draft, type Run, subjectOf } from './job.ts';
import { Protection } from './protection.ts';
import { SessionRewrite } from './rewrite/session.ts';

/** Below this, whole blocks and the size of references blur a saving by more than a few percent. */
const EXACT_FROM = 200_000;

const NOTES: Record<RewriteAction, string> = {
  optimize: 'The agent goes on with the same conversation, and Undo restores every byte.',
  compress:
    'Codex reads compressed sessions itself, and Undo or resuming one expands it again. Other tools that read plain .jsonl files, such as ccusage and grep, will not see them.',
  undo: 'The sessions get their original bytes back, and take that space again.',
  trim: 'This cannot be undone. What you and the agent said stays, and cut text says how much was there.',
  'remove-media': 'This cannot be undone. Pictures, audio and video become short placeholders; what you and the agent said stays.',
};
const CODEX_LIMIT =
  'In Codex, going back more than two of your messages and past a compaction shows the model a note in place of each repeated picture or text. Undo first if you want to go back that far.';
const NOTHING: Record<RewriteAction, string> = {
  optimize: 'It has no repeats that the agent does not read.',
  compress: 'It is compressed already, or too small to gain.',
  undo: 'It is neither optimized nor compressed.',
  trim: 'It has nothing large enough to trim.',
  'remove-media': 'It has no media.',
};

export const notesFor = (action: RewriteAction, agent: AgentId): string[] => [NOTES[action], ...(action === 'optimize' && agent === 'codex' ? [CODEX_LIMIT] : [])];

export function checkSupported(action: SessionAction, session: Session): void {
  if (!SESSION_ACTIONS[session.agent]?.includes(action)) throw new Refusal('unsupported', `${ACTION_NAMES[action]} is not available for ${AGENT_NAMES[session.agent]}.`);
}

/** The bytes that an action frees, or undefined if it has nothing to do. */
function savingOf(action: RewriteAction, session: Session, analysis: Analysis, trim: TrimOptions): number | undefined {
  const { savings } = analysis;
  if (action === 'remove-media') return analysis.afterMedia && savings.removeMedia;
  if (action !== 'undo') return (action === 'trim' ? sum(trim.choices, (choice) => savings.trim[choice] ?? 0) : savings[action]) || undefined;
  const isChanged = analysis.references > 0 || session.transcripts.some((file) => file.path.endsWith('.zst'));
  return isChanged ? sum(session.transcripts, (file) => file.length) - analysis.contentBytes - analysis.undoBytes : undefined;
}

/** Plans one rewriting action on sessions. */
class RewritePlanner {
  private readonly bench: Bench;
  private readonly draft: Draft;
  private readonly action: RewriteAction;
  private readonly sessions: Session[];
  private readonly trim: TrimOptions;
  private readonly whyInUse: ReturnType<typeof useCheck>;
  /** For the actions that lose something. */
  private readonly protection: Protection | undefined;
  /** Of the Codex threads that began from another. */
  private readonly forkAnalyses = once(() => this.analyzeForks());
  private readonly mayCompress: ReturnType<typeof compressGate>;
  private readonly schemaFaults = new Map<string, Refusal | null>();
  private readonly byThread: Map<string, Session>;

  constructor(bench: Bench, draft: Draft, action: RewriteAction, sessions: Session[], trim: TrimOptions) {
    this.bench = bench;
    this.sessions = sessions;
    this.draft = draft;
    this.action = action;
    this.trim = trim;
    this.mayCompress = compressGate(bench);
    this.whyInUse = useCheck(bench);
    this.protection = action === 'trim' || action === 'remove-media' ? new Protection(bench) : undefined;
    this.byThread = new Map(action === 'remove-media' ? bench.inventory.sessions.map((session) => [`${session.store}\n${session.id}`, session]) : []);
  }

  /** Returns whether the session got a job. */
  async plan(session: Session, analysis: Analysis | undefined): Promise<boolean> {
    const { action, draft, trim } = this;
    const subject = subjectOf(action, session);
    let bytes: number | undefined;
    await this.bench.pace.step();
    try {
      checkSupported(action, session);
      if (analysis!.problem) throw new Refusal('damaged', analysis!.problem);
      bytes = savingOf(action, session, analysis!, trim);
      if (bytes === undefined) throw new Refusal('nothing', NOTHING[action]);
      await this.check(session, analysis!);
      const forks = action === 'remove-media' ? await this.noteSharing(session, analysis!) : [];
      const length = sum(session.transcripts, (file) => file.length);
      draft.jobs.push({
        item: { ...subject, bytes, estimated: action === 'compress' || session.compressed || Math.abs(bytes) < EXACT_FROM },
        room: length - bytes,
        effort: 2 * analysis!.contentBytes + length - bytes,
        run: async (run) => {
          await this.checkProtection(session, forks);
          await new SessionRewrite(this.bench, session, run).apply(action, trim);
          for (const fork of forks) await this.settle(fork, run);
        },
      });
      for (const note of notesFor(action, session.agent)) draft.notes.add(note);
      return true;
    } catch (error) {
      this.bench.pace.signal?.throwIfAborted();
      draft.decline(subject, error, bytes);
      return false;
    }
  }

  private async check(session: Session, analysis: Analysis): Promise<void> {
    const refusal = this.action === 'remove-media' && analysis.afterMedia?.refusal;
    if (refusal) throw new Refusal('unsupported', refusal);
    await this.checkProtection(session);
    const linked = session.transcripts.find((file) => fs.lstatSync(file.path).nlink > 1);
    if (linked) throw hardLinked(linked.path);
    if (this.action === 'compress') await this.mayCompress(session);
    if (session.agent === 'codex') await this.checkRollouts(session);
    const reason = this.whyInUse(session);
    if (reason) throw new Refusal('in-use', reason);
  }

  /** A fork shows its base's turns as its own, and so loses what the base loses. So does a copy that holds references to them. */
  private async checkProtection(session: Session, copies: Session[] = []): Promise<void> {
    if (!this.protection) return;
    await this.protection.check(session);
    if (session.agent !== 'codex') return;
    const lineage = await this.bench.codexHomes.at(session.store).lineage();
    const forks = reachable(lineage.ofThread(session.id), ({ rolloutId }) => lineage.dependentsOf(rolloutId));
    for (const id of new Set([...Array.from(forks, ({ threadId }) => threadId), ...copies.map((copy) => copy.id)])) {
      if (id !== session.id) await this.protection.checkThread(session.store, [id], `Its fork ${id}, which would lose the same,`);
    }
  }

  private async checkRollouts({ store, transcripts }: Session): Promise<void> {
    const home = this.bench.codexHomes.at(store);
    const lineage = await home.lineage();
    for (const rollout of transcripts.flatMap((file) => lineage.at(file.path) ?? [])) {
      const twin = lineage.withId(rollout.rolloutId).find((other) => other !== rollout);
      if (twin) throw new Refusal('unsupported', `It is stored twice, also as ${twin.path}, and we cannot tell which one counts.`);
      if (!isPaginated(rollout) || this.action === 'compress') continue;
      for (const root of home.homes) {
        const fault = getOrAdd(this.schemaFaults, root, () => this.schemaFault(root));
        if (fault) throw fault;
      }
      checkForks(home, lineage, rollout, this.bench.activity.openFiles());
    }
  }

  /** Any other trouble with the database shows when it is opened for the change. */
  private schemaFault(root: string): Refusal | null {
    try {
      const file = projectionFile(this.bench.host, root);
      if (file) readCodexDatabase(file, (database) => knownTables(database, file));
      return null;
    } catch (error) {
      return error instanceof Refusal ? error : null;
    }
  }

  /** Says who else has these pictures, and returns the other threads that may hold references to them. */
  private async noteSharing(session: Session, analysis: Analysis): Promise<Session[]> {
    const { notes } = this.draft;
    const name = (named: Session): string => `“${shorten(named.title || named.id, 60)}”`;
    if (analysis.afterMedia?.note) notes.add(analysis.afterMedia.note);
    if (session.transcripts.some((file) => file.path.endsWith('.json'))) notes.add(`An older copy of ${name(session)} in the legacy format keeps its media.`);
    if (session.agent !== 'codex') return [];
    const { forks, copies, isFork } = await this.relativesOf(session);
    if (forks.length > 0) {
      const shown = forks.slice(0, 3).map((fork) => `${name(fork)}, ${fork.id}`).join('; ');
      notes.add(`${name(session)} shares its pictures with ${count(forks.length, 'fork')} (${shown}), which will lose them too.`);
    }
    if (copies.length > 0) notes.add(`${name(session)} was copied into ${count(copies.length, 'fork or subagent', 'forks or subagents')}. Those copies of its pictures stay.`);
    if (isFork) notes.add(`${name(session)} is a fork. The pictures that it shares with its base are stored there, and stay.`);
    const analyses = forks.length + copies.length > 0 ? await this.forkAnalyses() : undefined;
    const withReferences = [...forks, ...copies].filter((relative) => analyses!.get(relative.key)?.references);
    await this.checkProtection(session, withReferences);
    return withReferences;
  }

  /** All at once, since each call looks over the whole store. */
  private async analyzeForks(): Promise<Analyses> {
    const relatives = new Set<Session>();
    for (const session of this.sessions.filter(({ agent }) => agent === 'codex')) {
      const { forks, copies } = await this.relativesOf(session);
      for (const relative of [...forks, ...copies]) relatives.add(relative);
    }
    return this.bench.analyze([...relatives]);
  }

  private async relativesOf(session: Session): Promise<{ forks: Session[]; copies: Session[]; isFork: boolean }> {
    const lineage = await this.bench.codexHomes.at(session.store).lineage();
    const own = session.transcripts.flatMap((file) => lineage.at(file.path) ?? []);
    const threadOf = ({ threadId }: Rollout): Session[] => {
      const thread = this.byThread.get(`${session.store}\n${threadId}`);
      return thread && thread !== session ? [thread] : [];
    };
    const forks = new Set([...reachable(own, ({ rolloutId }) => lineage.dependentsOf(rolloutId))].flatMap(threadOf));
    const copies = lineage.copiesOf(session.id).flatMap(threadOf).filter((copy) => !forks.has(copy));
    return { forks: [...forks], copies, isFork: own[0]?.head?.base !== undefined };
  }

  private async settle(fork: Session, run: Run): Promise<void> {
    try {
      await new SessionRewrite(this.bench, fork, run).apply('settle');
    } catch (error) {
      await run.pace.pause();
      run.notes.add(`${fork.path} still has notes that point at the removed pictures: ${reasonOf(error)}`);
    }
  }
}

export async function planRewrite(bench: Bench, draft: Draft, action: RewriteAction, sessions: Session[], trim = DEFAULT_TRIM): Promise<void> {
  const planner = new RewritePlanner(bench, draft, action, sessions, trim);
  const analyses = await bench.analyze(sessions.filter((session) => SESSION_ACTIONS[session.agent]?.includes(action)), trim);
  const planned: Analysis[] = [];
  for (const session of sessions) if (await planner.plan(session, analyses.get(session.key))) planned.push(analyses.get(session.key)!);
  if (planned.length === 0) return;
  if (action === 'compress') {
    const largest = planned.reduce((most, { contentBytes }) => Math.max(most, contentBytes), 0);
    draft.notes.add(`Resuming ${planned.length > 1 ? 'the largest of them' : 'it'} will take ${formatBytes(largest)} of free space.`);
  }
  for (const choice of action === 'trim' ? trim.choices : []) {
    const saving = sum(planned, ({ savings }) => savings.trim[choice] ?? 0);
    if (saving > 0) draft.notes.add(`${TRIM_CHOICES[choice]}: ${formatBytes(saving)}.`);
  }
}
