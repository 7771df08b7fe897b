import type { Command } from 'commander';
import { readHistory } from '../engine/history.ts';
import { PoolCounter } from '../model/analysis.ts';
import { sum } from '../model/collections.ts';
import { bytesByOrigin, type Session, type Store } from '../model/inventory.ts';
import { historyText } from '../text/history-text.ts';
import { Context } from './context.ts';
import {
  type Analysed,
  analysisLines,
  compressSaving,
  listLines,
  MEDIA_SHOWN,
  scanText,
} from './look-output.ts';
import { select, type Selection, withSelection } from './selection.ts';

const storeJson = ({
  links: _links,
  needsRepair: _needsRepair,
  isEditorData: _isEditorData,
  ...facts
}: Store): object => facts;

async function scan(_options: object, command: Command): Promise<void> {
  const context = new Context(command);
  const inventory = await context.scan();
  const { stores, sessions, problems } = inventory;
  context.print(
    () => ({
      bytes: sum(stores, (store) => store.bytes),
      stores: stores.map(storeJson),
      origins: bytesByOrigin(sessions),
      problems,
    }),
    () => scanText(inventory),
  );
}

function sessionJson(session: Session): object {
  const {
    id,
    agent,
    path,
    title,
    project,
    bytes,
    origin,
    parentId,
    archived,
    compressed,
    pinned,
    kept,
    problem,
  } = session;
  const lastUsed = new Date(session.lastUsed).toJSON();
  return {
    id,
    agent,
    path,
    title,
    project,
    lastUsed,
    bytes,
    origin,
    parentId,
    archived,
    compressed,
    pinned,
    kept,
    problem,
  };
}

async function list(names: string[], selection: Selection, command: Command): Promise<void> {
  const context = new Context(command);
  const sessions = select(await context.scan(), names, selection);
  await context.printList('sessions', sessions.values().map(sessionJson), listLines(sessions));
}

function analysisJson({ session, analysis }: Analysed): object {
  const { id, agent, path, bytes } = session;
  const { media, savings, afterMedia: _, ...figures } = analysis;
  const mostRepeated = media.filter(({ copies }) => copies > 1).slice(0, MEDIA_SHOWN);
  return {
    id,
    agent,
    path,
    bytes,
    ...figures,
    mostRepeated,
    savings: { ...savings, compress: compressSaving({ session, analysis }) },
  };
}

async function analyze(names: string[], selection: Selection, command: Command): Promise<void> {
  const context = new Context(command);
  const sessions = select(await context.scan(), names, selection);
  const analyses = await context.run((task) => context.engine.analyze(sessions, task));
  const analysed = (): IteratorObject<Analysed> =>
    sessions
      .values()
      .filter(({ key }) => analyses.has(key))
      .map((session) => ({ session, analysis: analyses.get(session.key)! }));
  const counter = new PoolCounter();
  const items = analysed().map((one) => {
    counter.add(one.analysis);
    return analysisJson(one);
  });
  await context.printList('sessions', items, analysisLines(analysed, names.length > 0), () => ({
    pools: counter.pools,
  }));
}

function history(_options: object, command: Command): void {
  const context = new Context(command);
  const runs = readHistory(context.host);
  context.print(
    () => ({ runs }),
    () => historyText(runs),
  );
}

export function addLookCommands(program: Command): void {
  program
    .command('scan', { isDefault: true })
    .description('measure every store, by category')
    .action(scan);
  withSelection(program.command('list')).description('list sessions, largest first').action(list);
  withSelection(program.command('analyze'))
    .description('show what sessions are made of, and what each action would free')
    .action(analyze);
  program.command('history').description('show past runs, manual and automatic').action(history);
}
