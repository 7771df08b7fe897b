export interface RolloutName {
  threadId: string;
  /** What `history_base` and the projection call it. It differs from the thread's id after a revert. */
  rolloutId: string;
}

const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const WITH_IDS = new RegExp(`(${UUID})(?:_(${UUID}))?\\.jsonl(?:\\.zst)?$`, 'i');
const WITHOUT_IDS = /([^\\/]+)\.jsonl(?:\.zst)?$/;

/** Undefined for a file that is no rollout. */
export function rolloutName(path: string): RolloutName | undefined {
  const match = WITH_IDS.exec(path.slice(-84)) ?? WITHOUT_IDS.exec(path);
  return match ? { threadId: match[1], rolloutId: match[2] ?? match[1] } : undefined;
}
