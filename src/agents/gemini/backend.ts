import { jsonlBackend } from '../shared/jsonl-backend.ts';
import { useCheck } from './liveness.ts';
import { geminiRules } from './rules.ts';
import { listGeminiSessions } from './sessions.ts';

export const geminiBackend = jsonlBackend({
  list: listGeminiSessions,
  inUse: useCheck,
  rules: geminiRules,
});
