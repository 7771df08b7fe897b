import type { Action, SessionAction } from './actions.ts';
import type { TrimOptions } from './analysis.ts';
import type { AgentId, Category } from './inventory.ts';
import type { RefusalCode } from './refusals.ts';

export interface SessionRequest {
  action: SessionAction;
  /** Session keys. */
  sessions: string[];
  trim?: TrimOptions;
  /** Without the subagent files that are otherwise a part of each. */
  alone?: boolean;
}

export interface CleanRequest {
  action: 'clean';
  categories?: Category[];
  agent?: AgentId;
  /** Single items, each named by its first path. */
  paths?: string[];
}

export interface ReclaimRequest {
  action: 'reclaim';
  keepDays?: number;
  /** Paths that a person picked from an earlier plan's offers. */
  picked?: string[];
}

export type ActionRequest = SessionRequest | CleanRequest | ReclaimRequest;

export type RequestFor<A extends Action> = A extends SessionAction
  ? SessionRequest
  : Extract<ActionRequest, { action: A }>;

export interface Subject {
  action: Action;
  path: string;
  title: string;
  /** Root of the store. */
  store: string;
  /** The session's key, when the subject is one. */
  session?: string;
}

export interface PlanItem extends Subject {
  /** Negative when the action takes space, as Undo does. */
  bytes: number;
  estimated?: boolean;
  /** What else goes with it. */
  includes?: string[];
}

export interface LeftAlone extends Subject {
  code: RefusalCode;
  reason: string;
  /** What acting on it would free. */
  bytes?: number;
}

export interface Plan {
  id: number;
  items: PlanItem[];
  leftAlone: LeftAlone[];
  /** Items that go only when a person picks them. */
  offers: (PlanItem & { reason: string })[];
  /** Sessions that could not be planned. */
  failed: Failure[];
  /** Costs and limits to read before confirming. */
  notes: string[];
}

export interface Done extends Subject {
  freedBytes: number;
  folders?: number;
  files?: number;
}

export interface Failure extends Subject {
  reason: string;
}

export interface Report {
  actions: Action[];
  freedBytes: number;
  done: Done[];
  leftAlone: LeftAlone[];
  failed: Failure[];
  notes: string[];
  freeDisk?: { before: number; after: number };
  cancelled: boolean;
}

export interface Progress {
  label: string;
  /** From 0 to 1. */
  fraction: number;
}

/** What a long call takes from its caller. */
export interface Task {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface HistoryEntry {
  time: number;
  by: 'editor' | 'cli' | 'automatic care' | 'when closed';
  actions: Action[];
  freedBytes: number;
  summary: string;
  /** The first of the paths that it changed. */
  paths: string[];
}

/** A confirmed plan, less the items at these positions. */
export interface Confirmed {
  plan: number;
  without?: number[];
}
