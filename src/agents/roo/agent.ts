import type { Agent } from '../agent.ts';
import { CLINE_FORK_PLACES } from '../cline/agent.ts';
import { extensionFolders, whileHostEditorRuns } from '../shared/editors.ts';
import { sitesAt } from '../shared/places.ts';

export const roo: Agent = {
  id: 'roo',
  name: 'Roo Code',
  sites: (host) => sitesAt(extensionFolders(host, 'rooveterinaryinc.roo-cline'), CLINE_FORK_PLACES),
  whyRunning: whileHostEditorRuns,
};
