import { actionsOf } from '../engine/agents.ts';
import {
  type Analysis,
  PoolCounter,
  repeatedBytes,
  TRIM_CHOICES,
  type TrimChoice,
  trimSaving,
} from '../model/analysis.ts';
import { sum } from '../model/collections.ts';
import { count, formatBytes, formatDate, percent, plain, shorten } from '../model/format.ts';
import {
  bytesByOrigin,
  type Category,
  CATEGORY_NAMES,
  type Inventory,
  type Session,
  type Store,
} from '../model/inventory.ts';
import { lines, paragraphs, table, tableLines } from '../text/table.ts';

export const MEDIA_SHOWN = 5;

function storeText(store: Store): string {
  const categories = (Object.entries(store.categories) as [Category, number][]).sort(
    ([, a], [, b]) => b - a,
  );
  const rows = [
    ...categories.map(([category, bytes]) => [
      formatBytes(bytes),
      CATEGORY_NAMES[category] + (category === 'archived' ? ' (archiving frees nothing)' : ''),
    ]),
    ...store.facts.map(({ label, bytes }) => [`(${formatBytes(bytes)})`, label]),
  ];
  return [
    lines(
      `${store.agentName}  ${formatBytes(store.bytes)} in ${count(store.files, 'file')}  ${store.root}`,
    ),
    table(['>', ''], rows, '  '),
    lines(...store.problems.map(({ path, reason }) => `  ! ${path}: ${reason}`)),
  ]
    .filter(Boolean)
    .join('\n');
}

export function scanText({ stores, sessions }: Inventory): string {
  if (stores.length === 0) return 'No coding agent has stored anything here.';
  const origins = Object.entries(bytesByOrigin(sessions)).filter(([, bytes]) => bytes > 0);
  return paragraphs(
    ...stores.map(storeText),
    lines(
      `Total: ${formatBytes(sum(stores, (store) => store.bytes))} in ${count(stores.length, 'store')}, with ${count(sessions.length, 'session')}.`,
      origins.length > 0 &&
        `Sessions by origin: ${origins.map(([origin, bytes]) => `${origin} ${formatBytes(bytes)}`).join(', ')}.`,
      sessions.length > 0 &&
        'Next: "list" shows the largest sessions, and "analyze" what each action would free.',
    ),
  );
}

const marksOf = (session: Session): string[] =>
  (['archived', 'compressed', 'pinned', 'kept'] as const).filter((mark) => session[mark]);

function titleOf(session: Session, problem = session.problem): string {
  const marks = [...marksOf(session), ...(problem ? [problem] : [])]
    .map((mark) => `[${mark}] `)
    .join('');
  return marks + shorten(plain(session.title), 60);
}

export function* listLines(sessions: Session[]): Generator<string> {
  if (sessions.length === 0) return yield 'No sessions.';
  const rows = (): Iterable<string[]> =>
    sessions
      .values()
      .map((session) => [
        formatBytes(session.bytes),
        session.agent,
        session.origin,
        formatDate(session.lastUsed),
        session.id,
        shorten(session.project?.split(/[\\/]/).findLast(Boolean) ?? '', 24),
        titleOf(session),
      ]);
  yield* tableLines(['SIZE>', 'AGENT', 'ORIGIN', 'LAST USED', 'ID', 'PROJECT', 'TITLE'], rows);
  yield `\n${count(sessions.length, 'session')}, ${formatBytes(sum(sessions, (session) => session.bytes))}.`;
}

export interface Analysed {
  session: Session;
  analysis: Analysis;
}

export const compressSaving = ({ session, analysis }: Analysed): number =>
  actionsOf(session).includes('compress') ? analysis.savings.compress : 0;

function savingRows({ session, analysis }: Analysed): string[][] {
  const { savings } = analysis;
  const choices = (Object.entries(savings.trim) as [TrimChoice, number][]).map(
    ([choice, bytes]) => [formatBytes(bytes), `Trim: ${TRIM_CHOICES[choice]}`],
  );
  const compress = actionsOf(session).includes('compress')
    ? [[`about ${formatBytes(savings.compress)}`, 'Compress']]
    : [];
  return [
    [formatBytes(savings.optimize), 'Optimize'],
    ...compress,
    [formatBytes(savings.removeMedia), 'Remove media'],
    ...choices,
  ];
}

function detailText({ session, analysis }: Analysed): string {
  const { contentBytes, textBytes, mediaBytes, media } = analysis;
  const repeated = media.filter(({ copies }) => copies > 1).slice(0, MEDIA_SHOWN);
  const section = (heading: string, headings: string[], rows: string[][]): string | false =>
    rows.length > 0 && `${heading}\n${table(headings, rows, '  ')}`;
  return paragraphs(
    lines(
      `${session.id}  ${titleOf(session, analysis.problem)}`,
      `${formatBytes(session.bytes)} on disk: ${session.path}`,
    ),
    lines(
      `Text:  ${formatBytes(textBytes)} (${percent(textBytes, contentBytes)}), of which ${formatBytes(analysis.repeatedTextBytes)} is repeats`,
      `Media: ${formatBytes(mediaBytes)} (${percent(mediaBytes, contentBytes)}) in ${count(analysis.mediaCount, 'copy', 'copies')} of ${count(analysis.uniqueMediaCount, 'item')}, of which ${formatBytes(analysis.duplicateMediaBytes)} is repeats`,
      `${count(analysis.compactions, 'compaction')}, ${count(analysis.damagedLines, 'damaged line')}, ${count(analysis.references, 'reference')}`,
    ),
    section(
      'Most repeated media',
      ['>', '>', ''],
      repeated.map(({ copies, bytes, mime }) => [
        `${copies} ×`,
        formatBytes(bytes),
        shorten(mime, 40),
      ]),
    ),
    section(
      'Heaviest records',
      ['>', '>', ''],
      analysis.heaviestKinds.map((kind) => [
        formatBytes(kind.bytes),
        `${kind.count} ×`,
        shorten(kind.kind, 40),
      ]),
    ),
    !analysis.problem &&
      section('Each action would free', ['>', ''], savingRows({ session, analysis })),
  );
}

function* overviewRows(analysed: Iterable<Analysed>): Generator<string[]> {
  const amount = (bytes: number): string => (bytes > 0 ? formatBytes(bytes) : '-');
  let totals: number[] = [];
  for (const { session, analysis } of analysed) {
    const { mediaBytes, savings, damagedLines, problem } = analysis;
    const figures = [
      session.bytes,
      mediaBytes,
      repeatedBytes(analysis),
      savings.optimize,
      compressSaving({ session, analysis }),
      trimSaving(analysis),
    ];
    totals = figures.map((bytes, column) => bytes + (totals[column] ?? 0));
    yield [
      ...figures.map(amount),
      session.id,
      titleOf(
        session,
        problem ?? (damagedLines > 0 ? count(damagedLines, 'damaged line') : undefined),
      ),
    ];
  }
  yield [...totals.map(amount), 'Total', ''];
}

export function* analysisLines(
  analysed: () => IteratorObject<Analysed>,
  inDetail: boolean,
): Generator<string> {
  if (analysed().next().done) return yield 'No sessions to analyse.';
  if (inDetail) yield* analysed().map((one, i) => (i > 0 ? '\n\n' : '') + detailText(one));
  else {
    yield* tableLines(
      ['SIZE>', 'MEDIA>', 'REPEATS>', 'OPTIMIZE>', 'COMPRESS (EST.)>', 'TRIM>', 'ID', 'TITLE'],
      () => overviewRows(analysed()),
    );
  }
  const counter = new PoolCounter();
  const exposed = [] as string[];
  for (const { session, analysis } of analysed()) {
    counter.add(analysis);
    if (analysis.readsReferences) exposed.push(session.id);
  }
  const { withinSessions, acrossSessions, unique } = counter.pools;
  yield `\n${paragraphs(
    `Media: ${formatBytes(withinSessions)} repeats inside a session, ${formatBytes(acrossSessions)} repeats across sessions, ${formatBytes(unique)} stored once.`,
    lines(
      ...exposed.map(
        (id) =>
          `A fork or revert of ${id} reads references in place of pictures. To give them back: agent-storage undo ${id}`,
      ),
    ),
  )}`;
}
