import { agentOf } from '../../agents/all.ts';
import type { Lineage } from '../../agents/codex/lineage.ts';
import { isCompressed } from '../../jsonl/source.ts';
import type { TrimOptions } from '../../model/analysis.ts';
import { reachable } from '../../model/collections.ts';
import { count } from '../../model/format.ts';
import type { Session, StoredFile } from '../../model/inventory.ts';
import type { RewriteAction } from '../../model/plan.ts';
import { changedMeanwhile, putBack, Refusal } from '../../model/refusal.ts';
import { takeKeptIndex } from '../../scanner/analyze-file.ts';
import { problemOf } from '../../scanner/indexer.ts';
import { useCheck } from '../../scanner/use.ts';
import { ifPresent, storedFile } from '../../system/files.ts';
import type { ForkPoint } from '../../transcript/index.ts';
import { type GuardOptions, Transactions } from '../codex/transaction.ts';
import type { Bench, Run } from '../job.ts';
import { Edits } from './edits.ts';
import { removeMediaEdits, settled, trimEdits } from './lossy.ts';
import { optimizeEdits } from './optimize.ts';
import { type Guard, rewriteFile } from './rewriter.ts';
import { Sources } from './sources.ts';
import { keepOnlyForUndo, readTranscript, type Transcript } from './transcript.ts';
import { countUnresolved, undoEdits } from './undo.ts';
import { check, proveSameContent, proveUndo, readRewritten } from './verify.ts';

/** `settle` retires the references of a fork whose base has lost its media. */
export type Change = RewriteAction | 'settle';

interface Approach extends GuardOptions {
  compressed?: boolean;
  /** Where the edits read their content. */
  sources?: Sources;
  prove?: (rewritten: Transcript) => unknown;
}

/** The rollouts that a rollout may have copied references from, nearest first. */
function ancestorsOf(lineage: Lineage, path: string): string[] {
  const ancestors = reachable([lineage.at(path)!].filter(Boolean), ({ head }) =>
    [head?.base?.rolloutId, head?.forkedFrom, head?.parentId].flatMap((id) => (id ? lineage.withId(id).slice(0, 1) : [])),
  );
  return [...ancestors].slice(1).map((rollout) => rollout.path);
}

/** Makes one change to each transcript of a session. */
export class SessionRewrite {
  private readonly bench: Bench;
  private readonly session: Session;
  private readonly run: Run;

  constructor(bench: Bench, session: Session, run: Run) {
    this.bench = bench;
    this.session = session;
    this.run = run;
  }

  async apply(change: Change, trim?: TrimOptions): Promise<void> {
    const { rules } = agentOf(this.session.agent);
    for (const planned of this.session.transcripts) {
      if (rules!.isDocument?.(planned.path)) continue;
      await this.run.pending.finishFor(planned.path);
      const file = ifPresent(() => storedFile(planned.path));
      const isOurDoing = this.run.rewritten.has(this.session.store) && file && Math.abs(file.modified - planned.modified) < 1;
      if (!file || (file.stamp !== planned.stamp && !isOurDoing)) throw changedMeanwhile();
      const smallestCut = change === 'trim' ? trim!.outputBytes : Infinity;
      const index = takeKeptIndex(file, smallestCut);
      const { path } = file;
      const transcript = index ? { path, compressed: isCompressed(path), rules: rules!, index } : await readTranscript(path, rules!, { pace: this.run.pace, smallestCut });
      const problem = problemOf(path, transcript.rules, transcript.index);
      if (problem) throw new Refusal('damaged', `${path}: ${problem}`);
      await this.change(change, file, transcript, trim);
    }
  }

  private async change(change: Change, file: StoredFile, transcript: Transcript, trim?: TrimOptions): Promise<void> {
    const { pace } = this.run;
    const rewrite = (edits: Edits, approach: Approach = {}): Promise<void> => this.rewrite(file, transcript, edits, approach);
    switch (change) {
      case 'optimize': {
        const forkPoints = await this.forkPoints(file.path);
        return rewrite(await optimizeEdits(transcript, forkPoints, pace), { forkPoints, prove: (rewritten) => proveUndo(transcript, rewritten, pace) });
      }
      case 'compress':
        return rewrite(Edits.of([]), { compressed: true });
      case 'trim':
        return rewrite(await trimEdits(transcript, trim!, pace), { loss: { action: 'trim', options: trim! } });
      case 'remove-media':
        return rewrite(await removeMediaEdits(transcript, pace), {
          loss: { action: 'remove-media' },
          prove: ({ index }) => check(index.media.size === 0, 'media is left in it'),
        });
      default: {
        using sources = new Sources(transcript.index);
        await this.findSources(transcript, sources);
        if (change === 'settle') return await rewrite(new Edits(() => transcript.index.references.values().filter(({ content }) => !sources.get(content)).map(settled)), { sources });
        const [edits, unresolved] = [undoEdits(transcript.index, sources.get), countUnresolved(transcript.index, sources.get)];
        const lost = `${count(unresolved, 'reference')} in ${file.path} cannot be undone, because what they stand for is no longer in it or in the session that it was forked from.`;
        if (unresolved > 0 && edits.isEmpty && !transcript.compressed) throw new Refusal('nothing', lost);
        await rewrite(edits, { compressed: false, sources });
        if (unresolved > 0) this.run.notes.add(lost);
      }
    }
  }

  private async rewrite(file: StoredFile, transcript: Transcript, edits: Edits, approach: Approach): Promise<void> {
    const { compressed = transcript.compressed, sources, prove } = approach;
    if (edits.isEmpty && compressed === transcript.compressed) return;
    const { pace, outcome, rewritten } = this.run;
    keepOnlyForUndo(transcript);
    const verify = async (temp: string): Promise<void> => {
      sources?.[Symbol.dispose](); // Windows replaces no file that is open, even if it is we who have it open.
      if (edits.isEmpty && compressed) return proveSameContent(file.path, temp, pace);
      const result = await readRewritten(transcript, edits, temp, compressed, pace);
      keepOnlyForUndo(result);
      await prove?.(result);
    };
    rewritten.add(this.session.store);
    const guard = this.guard(file.path, approach);
    const onPutBack = (freedBytes: number): void => {
      outcome.freedBytes -= freedBytes;
      this.run.refuseAfterAll(putBack());
    };
    const freedBytes = await rewriteFile(this.run.pending, { file, contentLength: transcript.index.length, edits, compressed, verify, guard, onPutBack }, pace);
    outcome.freedBytes += freedBytes;
  }

  private guard(path: string, options: GuardOptions): Guard {
    const { session } = this;
    if (session.agent === 'codex') return Transactions.of(this.bench.codexHomes.at(session.store), this.run.pending).guard(path, options);
    return {
      around: (_journal, _edits, swap) => {
        const reason = useCheck({ ...this.bench, activity: this.run.activity })(session);
        if (reason) throw new Refusal('in-use', reason);
        return swap();
      },
    };
  }

  private async forkPoints(path: string): Promise<ForkPoint[]> {
    return this.session.agent === 'codex' ? this.bench.codexHomes.at(this.session.store).forkPoints(path) : [];
  }

  /** Looks in the transcript, and then where it may have been copied from. */
  private async findSources(transcript: Transcript, sources: Sources): Promise<void> {
    const { pace } = this.run;
    await sources.lookIn(transcript, pace);
    if (sources.isComplete) return;
    const { agent, store, project } = this.session;
    // Other agents do not record what a fork was made from.
    const relatives =
      agent === 'codex'
        ? ancestorsOf(await this.bench.codexHomes.at(store).recentLineage(transcript.path), transcript.path)
        : this.bench.inventory.sessions.filter((other) => other.store === store && other.project === project && other !== this.session).map((other) => other.path);
    for (const relative of relatives) {
      const read = await readTranscript(relative, transcript.rules, { pace }).catch(() => pace.pause());
      if (read) await sources.lookIn(read, pace);
      if (sources.isComplete) return;
    }
  }
}
