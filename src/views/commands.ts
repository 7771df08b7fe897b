import * as vscode from 'vscode';
import {
  type Action,
  ACTIONS,
  ALL_ACTIONS,
  isSessionAction,
  type SessionAction,
} from '../model/actions.ts';
import { DAY } from '../model/collections.ts';
import { formatBytes } from '../model/format.ts';
import type { GroupBy, TreeEntry } from '../model/views.ts';
import { historyText } from '../text/history-text.ts';
import type { ActionFlow } from './action-flow.ts';
import type { Dashboard } from './dashboard.ts';
import type { Documents } from './documents.ts';
import { type CommandName, prefixed } from './ids.ts';
import type { Model } from './model.ts';
import { runOwnCleanup } from './own-cleanup.ts';
import { pickCleanables, pickOne, pickSession, pickSessions } from './pickers.ts';
import { reveal } from './reveal.ts';
import type { StatusBar } from './status-bar.ts';
import type { SessionTree } from './tree.ts';

interface Views {
  model: Model;
  flow: ActionFlow;
  tree: SessionTree;
  statusBar: StatusBar;
  dashboard: Dashboard;
  documents: Documents;
}

/** A menu of the tree passes the entry and the selection, and the palette passes nothing. */
type Handler = (entries: TreeEntry[], first: unknown) => unknown;

const GROUPINGS: { label: string; value: GroupBy }[] = [
  { label: 'Agent', value: 'agent' },
  { label: 'Project', value: 'project' },
  { label: 'Age', value: 'age' },
];
const SIZES = [0, 1e6, 10e6, 50e6, 100e6, 1e9].map((value) => ({
  value,
  label: value > 0 ? `${formatBytes(value)} and more` : 'Any size',
}));
const SNOOZES = [
  { label: 'For a day', value: DAY },
  { label: 'For a week', value: 7 * DAY },
  { label: 'For a month', value: 30 * DAY },
  { label: 'Warn me again', value: 0 },
];

const keysOf = (entries: TreeEntry[]): string[] =>
  entries.flatMap((entry) => (entry.kind === 'session' ? entry.row.key : []));

function cleanPathsOf(entry: TreeEntry): string[] {
  if (entry.kind === 'category') return entry.paths;
  return entry.kind === 'cleanable' ? [entry.item.paths[0]] : [];
}

function pathOf(entry: TreeEntry): string {
  if (entry.kind === 'session') return entry.row.path;
  return 'root' in entry ? entry.root : cleanPathsOf(entry)[0];
}

/** Uses the selected rows, or else asks for sessions. */
function withSessions(
  model: Model,
  title: string,
  use: (keys: string[]) => unknown,
  action?: SessionAction,
): Handler {
  return async (entries) => {
    const keys = entries.length > 0 ? keysOf(entries) : await pickSessions(model, title, action);
    if (keys?.length) await use(keys);
  };
}

function actionHandler(action: Action, { model, flow }: Views): Handler {
  if (isSessionAction(action)) {
    return withSessions(
      model,
      ACTIONS[action].name,
      (keys) => flow.onSessions(action, keys),
      action,
    );
  }
  const others: Record<typeof action, Handler> = {
    clean: async (entries) =>
      flow.clean(entries.length > 0 ? entries.flatMap(cleanPathsOf) : await pickCleanables(model)),
    reclaim: () => flow.reclaim(),
  };
  return others[action];
}

function otherHandlers({
  model,
  flow,
  tree,
  statusBar,
  dashboard,
  documents,
}: Views): Record<CommandName, Handler> {
  const picking =
    <T>(
      title: string,
      choices: { label: string; value: T }[],
      use: (value: T) => unknown,
    ): Handler =>
    async () => {
      const value = await pickOne(title, choices);
      if (value !== undefined) await use(value);
    };
  return {
    freeUpSpace: () => dashboard.show({ page: 'free' }),
    openDashboard: () => dashboard.show({ page: 'overview' }),
    refresh: () => model.refresh(),
    keep: withSessions(model, 'Keep', (keys) => model.engine.keep(keys, true)),
    unkeep: withSessions(model, 'Stop keeping', (keys) => model.engine.keep(keys, false)),
    stopWaiting: withSessions(model, 'Stop waiting', (keys) => model.engine.stopWaiting(keys)),
    async openSession(entries, first) {
      const key =
        typeof first === 'string'
          ? first
          : (keysOf(entries)[0] ?? (await pickSession(model, 'Open session')));
      if (key) dashboard.show({ page: 'session', key });
    },
    openPicture: ([entry]) =>
      entry?.kind === 'media' && documents.showPicture(entry.session, entry.media),
    savePictures: withSessions(
      model,
      'Save pictures',
      (keys) => flow.savePictures(keys),
      'remove-media',
    ),
    reveal: ([entry]) => entry && reveal(pathOf(entry)),
    groupBy: picking('Group sessions by', GROUPINGS, (groupBy) => tree.arrange({ groupBy })),
    filterBySize: picking('Show', SIZES, (minBytes) => tree.arrange({ minBytes })),
    showMore: ([entry]) => entry?.kind === 'more' && tree.showMore(entry.parent),
    snooze: picking('Snooze warnings', SNOOZES, (milliseconds) => statusBar.snooze(milliseconds)),
    showHistory: async () =>
      documents.showText('Agent Storage history', historyText(await model.engine.history())),
    showLog: () => model.log.show(),
    openSettingsFile: async () =>
      vscode.window.showTextDocument(vscode.Uri.file(await model.engine.settingsFile())),
    toggleAutomaticCare: picking(
      'Automatic care: Reclaim at start, and weekly shrinking of idle sessions over 100 MB',
      [
        { label: 'Off', value: false },
        { label: 'On', value: true },
      ],
      (isOn) => flow.setAutomaticCare(isOn),
    ),
    cleanUpCursor: () => runOwnCleanup(model),
  };
}

const isEntry = (argument: unknown): argument is TreeEntry =>
  typeof argument === 'object' && argument !== null && 'kind' in argument;

export function registerCommands(views: Views): vscode.Disposable {
  const handlers: [string, Handler][] = [
    ...Object.entries(otherHandlers(views)),
    ...ALL_ACTIONS.map((action): [string, Handler] => [
      ACTIONS[action].command.id,
      actionHandler(action, views),
    ]),
  ];
  const register = ([id, handler]: [string, Handler]): vscode.Disposable =>
    vscode.commands.registerCommand(prefixed(id), (first?: unknown, selection?: unknown) => {
      const entries = (Array.isArray(selection) ? selection : [first]).filter(isEntry);
      return views.flow.guarded(() => handler(entries, first));
    });
  return vscode.Disposable.from(...handlers.map(register));
}
