import type { Value } from '../jsonl/outline.ts';
import type { AgentId, Category, Cleanable, Inventory, Problem, Session, Store, StoredFile, StoreFact } from '../model/inventory.ts';
import type { Activity } from '../system/activity.ts';
import type { Host } from '../system/host.ts';
import type { RunningProcess } from '../system/processes.ts';
import type { Settings } from '../system/settings.ts';
import { type ForkPoint, isRemovedNote, type TranscriptRules } from '../transcript/index.ts';

export interface Cleaning extends Pick<Cleanable, 'what' | 'cost' | 'when' | 'unlessRunning'> {
  optIn?: boolean;
  /** The matches, and those of other places with the same `what`, are one item. A database and its WAL always are. */
  together?: boolean;
  /** Matches are versions of a program: the newest stays, and so does any that these links lead into. */
  launchers?: string[];
}

/** What the matching files or folders are, with all that is in them. Of several matches the deepest, then the last, counts. */
export interface Place {
  /** A path under the store's root, in which `*` stands for any characters and `{a,b}` for either. Empty for the root. */
  at: string;
  category: Category;
  /** The allowlist of Clean. */
  clean?: Cleaning;
  /** Its files are handed to `listSessions`. */
  listed?: boolean;
}

/** Where a store may be. Whatever no place matches is `other`. */
export interface Site {
  root: string;
  places: Place[];
  generatedIn?: string;
  /** The folder is shared, and only what a place matches is the agent's. */
  onlyPlaces?: boolean;
  isEditorData?: boolean;
}

export type FoundSession = Pick<Session, 'id' | 'path' | 'title' | 'project' | 'lastUsed' | 'bytes' | 'origin' | 'transcripts'> &
  Partial<Pick<Session, 'parentId' | 'archived' | 'pinned' | 'belongings' | 'signalsUse' | 'problem'>>;

/** Gives what was read from a file before, unless the file has changed. */
export type Remember = <T>(file: Pick<StoredFile, 'path' | 'stamp'>, read: (path: string) => Promise<T>) => Promise<T>;

export interface Listing {
  host: Host;
  root: string;
  /** The files of the listed places. */
  files: StoredFile[];
  remember: Remember;
  problems: Problem[];
  facts: StoreFact[];
  /** The symbolic links in the store, which the scan does not follow. */
  links: string[];
  needsRepair: string[];
}

/** Says why a session is in use, if it is. */
export type UseCheck = (session: Session) => string | undefined;

/** What keeps a store from being cleaned, and what ends that. */
export interface Blocker {
  /** Such as "Quit Codex". */
  remedy: string;
  /** One or two whole sentences. */
  detail?: string;
  /** It holds only the files that it has open, and does not work on the rest of the store. */
  isBystander?: boolean;
}

/** What there is to go by, to tell what is in use. */
export interface Surroundings {
  host: Host;
  inventory: Inventory;
  activity: Activity;
}

export interface Agent {
  id: AgentId;
  sites(host: Host, settings: Settings): Site[];
  listSessions?(listing: Listing): Promise<FoundSession[]>;
  rules?: TranscriptRules;
  /** For each transcript, where other files continue it. */
  forkPoints?: (files: StoredFile[], remember: Remember) => Promise<(path: string) => ForkPoint[]>;
  /** What goes with a deleted session besides its belongings, though it is not counted with it. */
  leftovers?(session: Session, isOnlyCopy: boolean): string[];
  /** A folder of a session that its forks go on reading, and the ids of the sessions whose folder a transcript names. */
  sharing?: {
    folderOf(session: Session): string;
    ownersNamedIn: (transcript: string) => Promise<string[]>;
    /** Those that the scan does not list, since they lie behind a link. Throws if some cannot be reached. */
    unlistedTranscripts(store: Store): string[];
  };
  useCheck?(root: string, surroundings: Surroundings): UseCheck;
  /** Signs that the agent runs on this store, besides an open file in it. */
  whyRunning?(store: Store, surroundings: Surroundings): Blocker | undefined;
  /** What ends a process that has a file of the store open, if it is one of the agent's own. */
  explainProcess?(process: RunningProcess, store: Store, host: Host): Blocker | undefined;
}

export const extraRoots = (settings: Settings, agent: AgentId): string[] =>
  settings.extraStores.filter((store) => store.agent === agent).map((store) => store.root);

export const sitesAt = (roots: string[], places: Place[]): Site[] => roots.map((root) => ({ root, places }));

export const editorSitesAt = (roots: string[], places: Place[]): Site[] => roots.map((root) => ({ root, places, isEditorData: true }));

export const RECENTLY_WRITTEN = 'It was written in the last 10 minutes, so the agent may still have it open.';

/** The texts of a message's parts, less what stands for removed media. */
export const textsOf = (parts: readonly Value[]): string[] => parts.flatMap((part) => part.label('text') ?? []).filter((text) => !isRemovedNote(text));

const LONGEST_TITLE = 200;

export const titleFrom = (...candidates: (string | null | undefined)[]): string =>
  candidates.find((candidate) => candidate?.trim())?.trim().slice(0, LONGEST_TITLE).toWellFormed() ?? '';
