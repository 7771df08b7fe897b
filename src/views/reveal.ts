import * as vscode from 'vscode';
import { inert } from './safe-text.ts';

/** A remote machine's files are in no file manager here, so there the path is copied. */
export async function reveal(path: string): Promise<void> {
  if (!vscode.env.remoteName) {
    return vscode.commands.executeCommand('revealFileInOS', vscode.Uri.file(path));
  }
  await vscode.env.clipboard.writeText(path);
  void vscode.window.showInformationMessage(
    inert(`It is on the remote machine, so its path was copied: ${path}`),
  );
}
