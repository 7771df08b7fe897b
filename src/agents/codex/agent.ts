import type { Agent } from '../agent.ts';
import { codexSites } from './homes.ts';
import { findForkPoints } from './lineage.ts';
import { explainProcess, useCheck, whyRunning } from './liveness.ts';
import { codexRules } from './rules.ts';
import { listCodexSessions } from './sessions.ts';

export const codex: Agent = {
  id: 'codex',
  sites: codexSites,
  listSessions: listCodexSessions,
  rules: codexRules,
  forkPoints: findForkPoints,
  useCheck,
  whyRunning,
  explainProcess,
};
