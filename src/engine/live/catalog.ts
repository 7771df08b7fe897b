import { actionsOf } from '../../actions/registry.ts';
import { type Analysis, repeatedBytes } from '../../model/analysis.ts';
import { sum } from '../../model/collections.ts';
import { type Family, familyOf } from '../../model/family.ts';
import { type Inventory, type Session, sessionsByKey } from '../../model/inventory.ts';
import type { Focus } from '../../model/overview.ts';
import type { SessionRow } from '../../model/views.ts';

/** A smaller saving is not worth a rewrite. */
export const WORTH_SHRINKING = 100_000;

/** One scan, and what has been learnt of its sessions since. */
export class Catalog {
  readonly inventory: Inventory;
  readonly analyses: Map<string, Analysis>;
  inUse = new Set<string>();
  waiting = new Set<string>();
  /** Idle sessions that every program which uses their store could read compressed. */
  compressible = new Set<string>();
  freeDisk: number | undefined;
  readonly family = (): Family => familyOf(this.inventory);

  /** What `earlier` knew stands in until it is worked out again, so that figures do not flicker. */
  constructor(inventory: Inventory, earlier?: Catalog) {
    this.inventory = inventory;
    this.analyses = new Map();
    if (!earlier) return;
    ({
      inUse: this.inUse,
      waiting: this.waiting,
      compressible: this.compressible,
      freeDisk: this.freeDisk,
    } = earlier);
    for (const { key, bytes } of inventory.sessions) {
      const analysis = earlier.analyses.get(key);
      if (analysis && bytes >= earlier.session(key)!.bytes) this.analyses.set(key, analysis);
    }
  }

  session(key: string): Session | undefined {
    return sessionsByKey(this.inventory).get(key);
  }

  /** With those of its subagents. */
  familyBytes(session: Session): number {
    return sum(this.family().withDescendants(session), (member) => member.bytes);
  }

  /** The way that we would shrink a session with no loss. Compress only if there would be room to resume it. */
  lossless(session: Session): { action: 'optimize' | 'compress'; bytes: number } | undefined {
    const analysis = this.analyses.get(session.key);
    if (!analysis) return undefined;
    const action =
      this.compressible.has(session.key) && analysis.contentBytes < (this.freeDisk ?? 0)
        ? 'compress'
        : 'optimize';
    const bytes = Math.min(session.bytes, analysis.savings[action]);
    return bytes >= WORTH_SHRINKING ? { action, bytes } : undefined;
  }

  isInFocus(session: Session, { agent, category, outcome }: Focus): boolean {
    if ((agent && agent !== session.agent) || (category && category !== session.category)) {
      return false;
    }
    if (outcome === 'lossless') return this.lossless(session) !== undefined;
    return !outcome || outcome === (session.kept || session.pinned ? 'protected' : 'choice');
  }

  row(session: Session): SessionRow {
    const { transcripts: _files, belongings: _belongings, ...facts } = session;
    const analysis = this.analyses.get(session.key);
    const row: SessionRow = {
      ...facts,
      actions: actionsOf(session),
      problem: session.problem ?? analysis?.problem,
      inUse: this.inUse.has(session.key),
      waiting: this.waiting.has(session.key),
    };
    if (!analysis) return row;
    const { mediaCount, uniqueMediaCount, duplicateMediaBytes, damagedLines, references } =
      analysis;
    return {
      ...row,
      figures: {
        mediaCount,
        uniqueMediaCount,
        duplicateMediaBytes,
        repeatedBytes: repeatedBytes(analysis),
        damagedLines,
        optimized: references > 0,
        lossless: this.lossless(session)?.bytes ?? 0,
      },
    };
  }
}
