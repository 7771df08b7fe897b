import * as vscode from 'vscode';
import { formatBytes } from '../model/format.ts';
import type { Model } from './model.ts';
import { pickOne } from './pickers.ts';

const RESERVE = 1e9;

/** Cursor's own commands. Those that rewrite its database grow a log as large as the database. */
const CURSOR_COMMANDS = [
  { value: 'developer.reclaimFreeSpace', label: 'Reclaim free space', detail: 'Gives free pages of the chat database back. Keeps every chat.', rewrites: false },
  { value: 'developer.gcAgentKvBlobs', label: 'Remove unused blobs', detail: 'Keeps every chat. On a very large database it can take an hour and free little.', rewrites: true },
  { value: 'developer.deleteOldChats', label: 'Delete old chats', detail: 'Cursor asks for an age, and deletes older chats for good.', rewrites: true },
];

export async function cursorCommands(): Promise<typeof CURSOR_COMMANDS> {
  const present = new Set(await vscode.commands.getCommands(true));
  return CURSOR_COMMANDS.filter(({ value }) => present.has(value));
}

/** Offers those of Cursor's clean-up commands that exist and that there is room to run. */
export async function cleanUpCursor(model: Model): Promise<void> {
  const commands = await cursorCommands();
  if (commands.length === 0) return void vscode.window.showInformationMessage("This editor has none of Cursor's clean-up commands. Run this inside Cursor.");
  await model.refresh();
  const sizes = (await model.engine.stores()).map((store) => (store.agent === 'cursor' ? (store.categories.sessions ?? 0) : 0));
  const needed = 2 * Math.max(0, ...sizes) + RESERVE;
  const hasRoom = (model.overview?.freeDisk ?? 0) >= needed;
  const offered = commands.filter(({ rewrites }) => hasRoom || !rewrites);
  if (offered.length < commands.length) void vscode.window.showWarningMessage(`Cursor's deeper clean-ups need ${formatBytes(needed)} of free space. Free that first.`);
  const picked = offered.length > 0 && (await pickOne("Cursor's own clean-up", offered));
  if (picked) await vscode.commands.executeCommand(picked);
}
