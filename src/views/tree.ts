import * as vscode from 'vscode';
import { formatBytes, percent } from '../model/format.ts';
import type { Overview } from '../model/overview.ts';
import type { GroupBy, TreeEntry } from '../model/views.ts';
import { TREE_VIEW } from './ids.ts';
import type { Model } from './model.ts';
import { treeItem } from './tree-items.ts';

const PAGE = 100;

interface Arrangement {
  groupBy: GroupBy;
  minBytes: number;
}

/** The sidebar. It holds only the entries that are open, and asks the worker for each. */
export class SessionTree implements vscode.TreeDataProvider<TreeEntry>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly model: Model;
  private readonly memory: vscode.Memento;
  private readonly view: vscode.TreeView<TreeEntry>;
  private readonly limits = new Map<string, number>();
  private readonly subscription: vscode.Disposable;
  private arrangement: Arrangement;

  constructor(context: vscode.ExtensionContext, model: Model) {
    this.model = model;
    this.memory = context.globalState;
    this.arrangement = this.memory.get<Arrangement>('arrangement', {
      groupBy: 'agent',
      minBytes: 0,
    });
    this.view = vscode.window.createTreeView(TREE_VIEW, {
      treeDataProvider: this,
      canSelectMany: true,
      showCollapseAll: true,
    });
    this.subscription = model.onDidChange((overview) => this.update(overview));
  }

  getChildren(parent?: TreeEntry): Promise<TreeEntry[]> {
    return this.model.engine.tree({
      ...this.arrangement,
      parent,
      limit: this.limits.get(parent?.id ?? '') ?? PAGE,
    });
  }

  getTreeItem(entry: TreeEntry): vscode.TreeItem {
    return treeItem(entry, entry.kind === 'agent');
  }

  showMore(parentId: string): void {
    this.limits.set(parentId, (this.limits.get(parentId) ?? PAGE) + PAGE);
    this.changes.fire();
  }

  async arrange(changes: Partial<Arrangement>): Promise<void> {
    this.arrangement = { ...this.arrangement, ...changes };
    if (this.model.overview) this.update(this.model.overview);
    await this.memory.update('arrangement', this.arrangement);
  }

  dispose(): void {
    this.subscription.dispose();
    this.view.dispose();
  }

  private update({ isScanning, isAnalysing, composition, flows, retention }: Overview): void {
    const { minBytes } = this.arrangement;
    const activity = isScanning
      ? 'scanning…'
      : isAnalysing && `analysing ${percent(composition.analysed, composition.analysable)}`;
    this.view.description = activity || undefined;
    this.view.message = minBytes > 0 ? `Showing ${formatBytes(minBytes)} and more.` : undefined;
    const scanned = flows.length > 0 ? 'ready' : 'empty';
    void vscode.commands.executeCommand(
      'setContext',
      'agentStorage.state',
      isScanning ? 'scanning' : scanned,
    );
    void vscode.commands.executeCommand(
      'setContext',
      'agentStorage.canReclaim',
      retention !== undefined,
    );
    this.changes.fire();
  }
}
