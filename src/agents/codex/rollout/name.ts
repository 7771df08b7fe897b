export interface RolloutName {
  threadId: string;
  /** What `history_base` and the projection call it. It differs from the thread's id after a revert. */
  rolloutId: string;
}

const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
// Both are matched backwards from the end, which is many times faster than trying each start.
const WITH_IDS = new RegExp(`(?<=(?:(${UUID})_)?(${UUID})\\.jsonl(?:\\.zst)?)`, 'iy');
const WITHOUT_IDS = /(?<=()([^\\/]+)\.jsonl(?:\.zst)?)/y;

/** Undefined for a file that is no rollout. */
export function rolloutName(path: string): RolloutName | undefined {
  WITH_IDS.lastIndex = path.length;
  WITHOUT_IDS.lastIndex = path.length;
  const match = WITH_IDS.exec(path) ?? WITHOUT_IDS.exec(path);
  return match ? { threadId: match[1] || match[2], rolloutId: match[2] } : undefined;
}
