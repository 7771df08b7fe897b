import type { Agent, Place } from '../agent.ts';
import { noOtherSign } from '../shared/blockers.ts';
import { userFolders } from '../shared/editors.ts';
import { protectedPlace } from '../shared/places.ts';

const PLACES: Place[] = [
  { at: 'workspaceStorage/*/chatSessions', category: 'sessions' },
  { at: 'globalStorage/emptyWindowChatSessions', category: 'sessions' },
  protectedPlace('workspaceStorage/*/chatEditingSessions'),
];

export const copilot: Agent = {
  id: 'copilot',
  name: 'Copilot Chat',
  sites: (host) =>
    userFolders(host, ['Code', 'Code - Insiders', 'VSCodium'], ['.vscode-server']).map((root) => ({
      root,
      places: PLACES,
      onlyPlaces: true,
      isEditorData: true,
    })),
  whyRunning: noOtherSign,
};
