// What the editor asks of the engine and gets back. No answer grows with the number of sessions.
import type { Action, SessionAction } from './actions.ts';
import type { Analysis, Media } from './analysis.ts';
import type { AgentId, Category, Cleanable, OwnCleanup, Session, Store } from './inventory.ts';
import type { Focus, GroupId } from './overview.ts';
import type { Plan, PlanItem } from './plan.ts';

export interface Figures {
  mediaCount: number;
  uniqueMediaCount: number;
  duplicateMediaBytes: number;
  /** Of media and text. */
  repeatedBytes: number;
  damagedLines: number;
  optimized: boolean;
  /** What the method that we would choose frees with no loss. */
  lossless: number;
}

export interface SessionRow extends Omit<Session, 'transcripts' | 'belongings' | 'signalsUse'> {
  /** What its agent supports. */
  actions: SessionAction[];
  inUse: boolean;
  /** An action waits for the agent to close it. */
  waiting: boolean;
  /** Missing until it is analysed. */
  figures?: Figures;
}

export function marksOf(row: SessionRow): string[] {
  const { inUse, waiting, compressed, archived, pinned, kept, figures, problem } = row;
  const marks = {
    'in use': inUse,
    waiting,
    optimized: figures?.optimized,
    compressed,
    archived,
    pinned,
    kept,
    damaged: figures?.damagedLines,
    unreadable: problem,
  };
  return Object.entries(marks).flatMap(([mark, holds]) => (holds ? mark : []));
}

export function actionsFor({ actions, compressed, figures }: SessionRow): SessionAction[] {
  const canUndo = compressed || figures?.optimized;
  return actions.filter(
    (action) => (action !== 'undo' || canUndo) && (action !== 'compress' || !compressed),
  );
}

export const titleOf = ({ title, id }: Pick<Session, 'title' | 'id'>): string => title || id;

export const folderName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;

export interface SessionDetail {
  row: SessionRow;
  analysis?: Analysis;
  subagents: SessionRow[];
  subagentCount: number;
  forks: SessionRow[];
  forkOf?: SessionRow;
}

export type GroupBy = 'agent' | 'project' | 'age';

export interface TreeQuery {
  parent?: TreeEntry;
  groupBy: GroupBy;
  minBytes: number;
  limit: number;
}

export type TreeEntry = { id: string; label: string; bytes: number; hasChildren: boolean } & (
  | { kind: 'agent'; agent: AgentId; hasOwnCleanup: boolean }
  | { kind: 'store'; root: string; files: number }
  | { kind: 'group'; name: string; sessions: number }
  | { kind: 'session'; row: SessionRow; subagents: number }
  | { kind: 'media'; session: string; media: Media }
  | { kind: 'files'; root: string }
  | { kind: 'category'; root: string; category: Category; paths: string[] }
  | { kind: 'cleanable'; item: Cleanable }
  | { kind: 'fact' | 'problem'; detail: string }
  | { kind: 'more'; parent: string }
);

export type SortKey = 'title' | 'agent' | 'project' | 'lastUsed' | 'bytes' | 'repeats' | 'lossless';

export interface TableQuery {
  focus: Focus;
  search: string;
  show: 'all' | 'roots' | 'subagents' | 'archived' | 'optimized' | 'large';
  sort: SortKey;
  descending: boolean;
  offset: number;
  limit: number;
}

export interface TablePage {
  rows: SessionRow[];
  total: number;
  bytes: number;
}

export interface Reason {
  reason: string;
  count: number;
  /** Of the first one. */
  title: string;
}

/** Sessions in use, for which the action can wait. */
export interface Deferrable {
  items: { action: SessionAction; session: string }[];
  notes: string[];
}

export interface Obstacles {
  reasons: Reason[];
  deferrable: Deferrable;
  /** Stores in which a running agent keeps something from being removed. */
  busyStores: Pick<Store, 'root' | 'agent' | 'agentName'>[];
}

export interface PlanView extends Obstacles, Pick<Plan, 'id' | 'notes' | 'offers'> {
  headline: string;
  bytes: number;
  isEstimate: boolean;
  count: number;
  /** The largest items, each with its position in the plan. */
  items: (PlanItem & { position: number })[];
}

export interface ReportView extends Obstacles {
  actions: Action[];
  headline: string;
  changed: number;
  hasFailures: boolean;
  freeDisk: string | undefined;
  notes: string[];
  /** Sessions that Undo would restore. */
  undoable: string[];
  text: string;
}

export interface Suggestion {
  group: GroupId;
  plan: PlanView;
}

/** An editor's own clean-up, and the free space that its deeper commands need. */
export interface OwnCleanupView extends OwnCleanup {
  agentName: string;
  neededBytes: number;
}
