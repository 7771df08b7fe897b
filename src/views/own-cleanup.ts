import * as vscode from 'vscode';
import { formatBytes } from '../model/format.ts';
import type { OwnCleanupView } from '../model/views.ts';
import type { Model } from './model.ts';
import { pickOne } from './pickers.ts';

/** The clean-ups of which this editor has commands, each with just those commands. */
async function availableCleanups(model: Model): Promise<OwnCleanupView[]> {
  const present = new Set(await vscode.commands.getCommands(true));
  const cleanups = (await model.engine.ownCleanups()).map((cleanup) => ({
    ...cleanup,
    commands: cleanup.commands.filter(({ id }) => present.has(id)),
  }));
  return cleanups.filter(({ commands }) => commands.length > 0);
}

/** Shows the command in the palette and the menus, if we run inside an editor that has a clean-up of its own. */
export async function offerOwnCleanup(model: Model): Promise<void> {
  const isInside = (await availableCleanups(model)).some(({ appName }) =>
    vscode.env.appName.toLowerCase().includes(appName),
  );
  await vscode.commands.executeCommand('setContext', 'agentStorage.hasOwnCleanup', isInside);
}

/** Offers those of the editor's clean-up commands that there is room to run. */
export async function runOwnCleanup(model: Model): Promise<void> {
  await model.refresh();
  const [cleanup] = await availableCleanups(model);
  if (!cleanup) {
    const names = (await model.engine.ownCleanups()).map(({ agentName }) => agentName).join(' or ');
    void vscode.window.showInformationMessage(
      `This editor has none of ${names}'s clean-up commands. Run this inside ${names}.`,
    );
    return;
  }
  const { agentName, commands, neededBytes } = cleanup;
  const hasRoom = (model.overview?.freeDisk ?? 0) >= neededBytes;
  const offered = commands
    .filter(({ rewrites }) => hasRoom || !rewrites)
    .map(({ id, label, detail }) => ({ value: id, label, detail }));
  if (offered.length < commands.length) {
    void vscode.window.showWarningMessage(
      `${agentName}'s deeper clean-ups need ${formatBytes(neededBytes)} of free space. Free that first.`,
    );
  }
  const picked = offered.length > 0 && (await pickOne(`${agentName}'s own clean-up`, offered));
  if (picked) await vscode.commands.executeCommand(picked);
}
