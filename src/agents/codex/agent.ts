import type { Agent } from '../agent.ts';
import { codexBackend } from './backend.ts';
import { codexSites } from './home/layout.ts';
import { explainProcess, whyRunning } from './home/liveness.ts';

export const codex: Agent = {
  id: 'codex',
  name: 'Codex',
  sites: codexSites,
  hasExtraStores: true,
  whyRunning,
  explainProcess,
  backend: codexBackend,
};
