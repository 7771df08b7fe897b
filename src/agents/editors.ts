import path from 'node:path';
import type { Store } from '../model/inventory.ts';
import { configFolders, type Host, onEverySystem } from '../system/host.ts';
import { isEditorRunning } from './places.ts';

const EDITORS = ['Code', 'Code - Insiders', 'VSCodium', 'Cursor', 'Windsurf'];
const SERVERS = ['.vscode-server', '.vscode-server-insiders', '.cursor-server'];

/** The `User` folders of VS Code and its forks, on a desktop or at the far end of a remote connection. */
export const userFolders = (host: Host, editors = EDITORS, servers = SERVERS): string[] => [
  ...editors.flatMap((editor) => onEverySystem(configFolders(host), editor, 'User')),
  ...servers.map((server) => path.join(host.home, server, 'data', 'User')),
];

export const extensionFolders = (host: Host, extension: string): string[] =>
  userFolders(host).map((user) => path.join(user, 'globalStorage', extension));

/** Whether the editor runs in whose `globalStorage` the store lies. */
export const isHostEditorRunning = ({ root }: Store): boolean => isEditorRunning(path.resolve(root, '..', '..', '..'));
