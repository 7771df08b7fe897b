import type { Pools } from './analysis.ts';
import type { AgentId, Category, Origin } from './inventory.ts';

export const OUTCOME_NAMES = {
  lossless: 'Free with no loss',
  clean: 'Clean',
  choice: 'Your choice',
  protected: 'Protected',
} as const;
/** What can be done about some bytes. */
export type Outcome = keyof typeof OUTCOME_NAMES;

/** Every byte is in exactly one. */
export interface Flow {
  agent: AgentId;
  agentName: string;
  category: Category;
  outcome: Outcome;
  bytes: number;
}

export const AGE_NAMES = ['Today', 'This week', 'This month', '1 to 3 months', 'Older'] as const;

export interface Composition extends Pools {
  text: number;
  active: number;
  archived: number;
  /** Of the sessions that can be analysed, in allocated bytes. */
  analysed: number;
  analysable: number;
}

export interface Retention {
  days: number;
  /** A program shortened it, and no person has confirmed that. */
  isUnconfirmed: boolean;
  bytes: number;
  folders: number;
  orphans: number;
  orphanBytes: number;
}

export interface Named {
  name: string;
  bytes: number;
}

/** Narrows the figures about sessions to a part of the flow. */
export type Focus = Partial<Pick<Flow, 'agent' | 'category' | 'outcome'>>;

/** The figures that the tree, the status bar and the dashboard all show. */
export interface Overview {
  bytes: number;
  freeDisk: number | undefined;
  sessionCount: number;
  largestSession?: { key: string; title: string; bytes: number };
  flows: Flow[];
  origins: ({ agentName: string } & Record<Origin, number>)[];
  composition: Composition;
  projects: Named[];
  ages: Named[];
  totals: { time: number; bytes: number }[];
  /** Over the last day or few, if we have seen them. */
  growthPerDay: number | undefined;
  /** Missing while Reclaim covers no store. */
  retention?: Retention;
  automaticCare: boolean | undefined;
  /** Care is on, and the settings would have it remove more than a person has agreed to. */
  isCareWaiting: boolean;
  isScanning: boolean;
  isAnalysing: boolean;
  /** Sessions of which a fork or revert reads references, and which Undo would put right. */
  exposed: string[];
  problems: string[];
}

export const GROUPS = {
  lossless: {
    name: 'Shrink with no loss',
    cost: 'Undo restores every byte. We choose Optimize or Compress for each session. Tools such as ccusage and grep do not see a compressed one.',
  },
  active: {
    name: 'Optimize big Codex sessions still in use',
    cost: 'Continuing is as before. To go back more than two messages and past a compaction, Undo first.',
  },
  clean: {
    name: 'Caches and temp',
    cost: 'Agents fetch or build these again. Old logs are gone for good.',
  },
  lossy: {
    name: 'Lose detail: Trim and Remove media',
    cost: 'Pictures, bulky tool output and old thinking are gone for good. What was said stays.',
  },
} as const;
export type GroupId = keyof typeof GROUPS;

const AGE_LIMITS_IN_DAYS = [1, 7, 30, 90, Infinity];

export const ageOf = (lastUsed: number): (typeof AGE_NAMES)[number] =>
  AGE_NAMES[AGE_LIMITS_IN_DAYS.findIndex((days) => Date.now() - lastUsed < days * 86_400_000)];

export const NO_PROJECT = 'No project';
