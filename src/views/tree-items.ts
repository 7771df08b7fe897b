import * as vscode from 'vscode';
import { count, formatBytes, formatDate } from '../model/format.ts';
import { actionsFor, marksOf, type SessionRow, type TreeEntry } from '../model/views.ts';
import { commandId, type CommandName } from './ids.ts';
import { inert } from './safe-text.ts';

interface Look {
  icon: string;
  /** After the size. */
  remarks?: (string | false)[];
  tooltip?: (string | false | null | undefined)[];
  /** What the menus in package.json look for. */
  abilities?: (string | false | undefined)[];
  onClick?: CommandName;
}

function sessionIcon({
  inUse,
  problem,
  kept,
  pinned,
  compressed,
  archived,
  figures,
  origin,
}: SessionRow): string {
  const icons = {
    warning: problem,
    'circle-filled': inUse,
    pinned: kept || pinned,
    'file-zip': compressed,
    sparkle: figures?.optimized,
    archive: archived,
    hubot: origin === 'subagent',
  };
  return Object.entries(icons).find(([, holds]) => holds)?.[0] ?? 'comment-discussion';
}

function sessionLook({ row, subagents, bytes }: Extract<TreeEntry, { kind: 'session' }>): Look {
  const { figures } = row;
  return {
    icon: sessionIcon(row),
    remarks: [
      ...marksOf(row),
      subagents > 0 && `${formatBytes(row.bytes)} and ${count(subagents, 'subagent')}`,
      Boolean(figures?.repeatedBytes) && `${formatBytes(figures!.repeatedBytes)} repeats`,
    ],
    tooltip: [
      row.title,
      `${row.agentName} · ${row.origin} · last used ${formatDate(row.lastUsed)}`,
      row.project,
      `${formatBytes(row.bytes)} on disk${subagents > 0 ? `, and ${formatBytes(bytes)} with its ${count(subagents, 'subagent')}` : ''}`,
      figures &&
        figures.mediaCount > 0 &&
        `${count(figures.uniqueMediaCount, 'picture')}, stored ${count(figures.mediaCount, 'time')}`,
      figures &&
        figures.lossless > 0 &&
        `About ${formatBytes(figures.lossless)} can be freed with no loss`,
      row.archived && 'Archiving freed nothing: it only moved the session.',
      row.problem,
      row.path,
    ],
    abilities: [
      ...actionsFor(row),
      row.kept ? 'unkeep' : 'keep',
      row.waiting && 'waiting',
      Boolean(figures?.mediaCount) && 'pictures',
      'reveal',
    ],
  };
}

function lookOf(entry: TreeEntry): Look {
  switch (entry.kind) {
    case 'agent':
      return { icon: 'robot', abilities: [entry.hasOwnCleanup && 'own-cleanup'] };
    case 'store':
      return {
        icon: 'database',
        remarks: [count(entry.files, 'file')],
        tooltip: [entry.root],
        abilities: ['reveal'],
      };
    case 'group':
      return { icon: 'folder', remarks: [count(entry.sessions, 'session')], tooltip: [entry.name] };
    case 'session':
      return sessionLook(entry);
    case 'media':
      return {
        icon: 'file-media',
        remarks: [`${formatBytes(entry.media.bytes)} each`],
        onClick: 'openPicture',
      };
    case 'files':
      return { icon: 'files' };
    case 'category':
      return {
        icon: entry.category === 'protected' ? 'lock' : 'folder',
        abilities: [entry.paths.length > 0 && 'clean'],
      };
    case 'cleanable':
      return {
        icon: 'file',
        remarks: [entry.item.what],
        tooltip: [entry.item.what, entry.item.cost, ...entry.item.paths],
        abilities: ['clean', 'reveal'],
      };
    case 'more':
      return { icon: 'ellipsis', onClick: 'showMore' };
    case 'fact':
      return { icon: 'info', tooltip: [entry.label, entry.detail] };
    case 'problem':
      return { icon: 'warning', tooltip: [entry.label, entry.detail] };
  }
}

/** The size comes first, so that a long title in a narrow sidebar cannot push it out of sight. */
export function treeItem(entry: TreeEntry, isExpanded: boolean): vscode.TreeItem {
  const { icon, remarks = [], tooltip, abilities = [], onClick } = lookOf(entry);
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const label =
    entry.kind === 'problem'
      ? inert(entry.label)
      : `${formatBytes(entry.bytes)}\u2002${inert(entry.label, 80)}`;
  const state = isExpanded ? Expanded : Collapsed;
  const item = new vscode.TreeItem(label, entry.hasChildren ? state : None);
  item.id = entry.id;
  item.iconPath = new vscode.ThemeIcon(icon);
  item.description = remarks.filter(Boolean).join(' · ');
  item.accessibilityInformation = { label: [label, item.description].filter(Boolean).join(', ') };
  item.tooltip = (tooltip ?? [entry.label]).flatMap((line) => (line ? inert(line) : [])).join('\n');
  item.contextValue = ` ${[entry.kind, ...abilities].filter(Boolean).join(' ')} `;
  item.command = onClick && { command: commandId(onClick), title: 'Open', arguments: [entry] };
  return item;
}
