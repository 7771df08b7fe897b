import path from 'node:path';
import { isNode, isRecent } from '../../system/activity.ts';
import { realPathOf } from '../../system/files.ts';
import { folderOf } from '../../system/host.ts';
import { type RunningProcess, usesFolder } from '../../system/processes.ts';
import { expandHome } from '../../system/settings.ts';
import { type Agent, extraRoots, type Place, RECENTLY_WRITTEN, sitesAt } from '../agent.ts';
import { quitProcess, waitAfterWrite } from '../blockers.ts';
import { cache, kept, logs, temp } from '../places.ts';
import { geminiRules } from './rules.ts';
import { listGeminiSessions } from './sessions.ts';

// Despite its name, `tmp` holds the conversations.
const PLACES: Place[] = [
  { at: 'tmp/*/{chats,tool-outputs,logs,*-*-*-*-*}', category: 'sessions', listed: true },
  kept('tmp/*/{.project_root,logs.json,shell_history,checkpoint-*.json,memory,plans}'),
  kept('{history,projects.json,oauth_creds.json,*tokens.json,google_accounts.json,settings.json,cli-browser-profile,GEMINI.md,extensions,skills,commands}'),
  // A project can be called "bin" too, so these two name files and not the folder.
  logs('tmp/background-processes/*.log', 'Background process logs'),
  cache('tmp/bin/{rg,rg.exe}', 'A downloaded tool', 'It is downloaded again when needed.'),
  temp('tmp/*/images/clipboard-*', 'A pasted image'),
  temp('tmp/*/checkpoints', 'Tool-call checkpoints'),
];

const isGemini = ({ command }: RunningProcess): boolean => isNode(command) && /[\\/]gemini(\.js)?("|\s|$)|@google[\\/]gemini-cli/.test(command);

/** Its folder is `.gemini` in its home, or in that home's `.cache`. */
const mayUse = (process: RunningProcess, root: string): boolean =>
  ['.gemini', '.cache/.gemini'].some((name) => {
    const isUsed = usesFolder(process, root, (variable) => {
      const home = variable('GEMINI_CLI_HOME') ?? variable('HOME');
      return home && path.join(home, name);
    });
    return isUsed ?? true;
  });

export const gemini: Agent = {
  id: 'gemini',
  sites: (host, settings) =>
    sitesAt(
      [
        ...[host.home, folderOf(host, 'GEMINI_CLI_HOME'), path.join(host.home, '.cache')].map((home) => path.join(home, '.gemini')),
        ...extraRoots(settings, 'gemini').map((root) => expandHome(host, root)),
      ],
      PLACES,
    ),
  listSessions: listGeminiSessions,
  rules: geminiRules,

  // It keeps no lock and no open file, so any chat of a project in which it runs may be the open one.
  useCheck: (_root, { activity }) => (session) => {
    if (session.transcripts.some((file) => isRecent(file.modified))) return RECENTLY_WRITTEN;
    const isHere = ({ folder }: RunningProcess): boolean =>
      folder === undefined || session.project === null || folder === realPathOf(session.project);
    return activity.find((process) => isGemini(process) && isHere(process)) ? 'Gemini CLI is running and may have it open. Quit it, then try again.' : undefined;
  },

  whyRunning(store, { activity }) {
    const running = activity.find((process) => isGemini(process) && mayUse(process, store.root));
    return quitProcess(store, running) ?? waitAfterWrite(store, store.written);
  },
};
