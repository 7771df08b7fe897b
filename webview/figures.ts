import type { Analysis } from '../src/model/analysis.ts';
import { DAY, largestFirst, sum } from '../src/model/collections.ts';
import { count, formatBytes, formatDate, percent, plain } from '../src/model/format.ts';
import type { Origin } from '../src/model/inventory.ts';
import type { Composition, Flow, Focus, Named, Overview } from '../src/model/overview.ts';
import { folderName } from '../src/model/views.ts';
import type { Figure } from './chart-card.tsx';
import { bytesIn } from './flow.tsx';
import { bars, line } from './plots.ts';
import type { Hue } from './theme.ts';

const NO_SESSIONS = 'There are no sessions here.';
const ORIGINS: [Origin, string, Hue][] = [
  ['editor', 'Root, editor', 'blue'],
  ['cli', 'Root, CLI', 'teal'],
  ['other', 'Root, other', 'grey'],
  ['subagent', 'Subagents', 'amber'],
];

const totalOf = (items: Named[]): number => sum(items, ({ bytes }) => bytes);

/** One bar for each item. `conclude` gets the largest. */
function ranking(
  heading: string,
  items: Named[],
  conclude: (largest: Named, share: string) => string,
  hue: Hue | Hue[] = 'blue',
  onClick?: (row: number) => void,
): Figure {
  const total = totalOf(items);
  const [largest] = items.toSorted(largestFirst);
  const rows = items.map(({ name, bytes }) => [
    plain(name),
    formatBytes(bytes),
    percent(bytes, total),
  ]);
  const table = { headings: [heading, 'Size>', 'Share>'], rows };
  if (total === 0) return { ...table, sentence: NO_SESSIONS };
  const labels = items.map(({ name }) => (heading === 'Project' ? folderName(name) : name));
  const series = { name: 'Size', hue, values: items.map(({ bytes }) => bytes) };
  return {
    ...table,
    sentence: conclude(largest, percent(largest.bytes, total)),
    plot: bars(labels, [series], onClick),
  };
}

export function agentsFigure(flows: Flow[], onFocus: (focus: Focus) => void): Figure {
  const names = new Map(flows.map(({ agent, agentName }) => [agent, agentName]));
  const agents = [...names]
    .map(([agent, name]) => ({ agent, name, bytes: bytesIn(flows, { agent }) }))
    .sort(largestFirst);
  return ranking(
    'Agent',
    agents,
    ({ name }, share) => `${name} holds ${share} of it.`,
    'blue',
    (row) => onFocus({ agent: agents[row].agent }),
  );
}

function originsSentence(all: Record<Origin, number>): string {
  const total = sum(ORIGINS, ([origin]) => all[origin]);
  const [subagents, editor, cli] = [all.subagent, all.editor, all.cli].map((bytes) =>
    percent(bytes, total),
  );
  if (all.subagent > total / 2) {
    return `Subagents are the cause here: they hold ${subagents} of the session bytes. Root sessions from the editor hold ${editor}, and from the CLI ${cli}.`;
  }
  return `Root sessions, not subagents, hold the most: ${editor} from the editor and ${cli} from the CLI, against ${subagents} in subagents.`;
}

export function originsFigure(origins: Overview['origins']): Figure {
  const all = Object.fromEntries(
    ORIGINS.map(([origin]) => [origin, sum(origins, (row) => row[origin])]),
  ) as Record<Origin, number>;
  const rows = [
    ...(origins.length > 1 ? [{ name: 'All agents', ...all }] : []),
    ...origins.map((row) => ({ name: row.agentName, ...row })),
  ];
  const series = ORIGINS.map(([origin, name, hue]) => ({
    name,
    hue,
    values: rows.map((row) => row[origin]),
  }));
  return {
    sentence: origins.length > 0 ? originsSentence(all) : NO_SESSIONS,
    plot:
      origins.length > 0
        ? bars(
            rows.map(({ name }) => name),
            series,
          )
        : undefined,
    headings: ['Agent', ...ORIGINS.map(([, name]) => `${name}>`)],
    rows: rows.map((row) => [row.name, ...ORIGINS.map(([origin]) => formatBytes(row[origin]))]),
  };
}

export function compositionFigure({
  text,
  unique,
  withinSessions,
  acrossSessions,
  active,
  archived,
  analysed,
  analysable,
}: Composition): Figure {
  const parts = [
    { name: 'Text', bytes: text },
    { name: 'Unique media', bytes: unique },
    { name: 'Repeats in a session', bytes: withinSessions },
    { name: 'Repeats across sessions', bytes: acrossSessions },
  ];
  const repeats = `${percent(withinSessions + acrossSessions, totalOf(parts))} is the same pictures again.`;
  const state = `${formatBytes(active)} is active and ${formatBytes(archived)} archived${archived > 0 ? ', which freed nothing' : ''}.`;
  const progress =
    analysed < analysable
      ? `${percent(analysed, analysable)} is analysed so far.`
      : 'All of it is analysed.';
  const figure = ranking('Content, uncompressed', parts, () => `${repeats} ${state} ${progress}`, [
    'blue',
    'purple',
    'green',
    'teal',
  ]);
  if (figure.plot || active + archived === 0) return figure;
  return {
    ...figure,
    sentence: `${state} ${analysable > 0 ? 'The analysis has only just begun.' : 'These sessions are in a database, which we measure and do not analyse.'}`,
  };
}

export const projectsFigure = (projects: Named[]): Figure =>
  ranking(
    'Project',
    projects,
    () =>
      `${plain(folderName(projects[0].name))} holds ${percent(projects[0].bytes, totalOf(projects))} of the session bytes.`,
  );

export const agesFigure = (ages: Named[]): Figure =>
  ranking(
    'Last used',
    ages,
    () =>
      `${percent(totalOf(ages.slice(3)), totalOf(ages))} is in sessions that have not been used for a month.`,
  );

export function growthFigure(totals: Overview['totals']): Figure {
  const figure = {
    headings: ['Day', 'Total>'],
    rows: totals.map(({ time, bytes }) => [formatDate(time), formatBytes(bytes)]).reverse(),
  };
  if (totals.length < 2) {
    return {
      ...figure,
      sentence: 'We record the total once a day, so growth shows from tomorrow.',
    };
  }
  const last = totals.at(-1)!;
  const growth = last.bytes - totals[0].bytes;
  const days = Math.max(1, Math.round((last.time - totals[0].time) / DAY));
  return {
    ...figure,
    sentence: `The total has ${growth < 0 ? 'fallen' : 'grown'} by ${formatBytes(Math.abs(growth))} in ${count(days, 'day')}.`,
    plot: line(
      totals.map(({ time, bytes }) => ({ x: time, y: bytes })),
      formatDate,
      DAY,
    ),
  };
}

export function sessionCompositionFigure({
  textBytes,
  repeatedTextBytes,
  mediaBytes,
  duplicateMediaBytes,
  mediaCount,
  uniqueMediaCount,
}: Analysis): Figure {
  const parts = [
    { name: 'Text', bytes: textBytes - repeatedTextBytes },
    { name: 'Repeated text', bytes: repeatedTextBytes },
    { name: 'Unique media', bytes: mediaBytes - duplicateMediaBytes },
    { name: 'Repeated media', bytes: duplicateMediaBytes },
  ];
  const pictures =
    mediaCount > 0
      ? ` ${count(uniqueMediaCount, 'picture is', 'pictures are')} stored ${count(mediaCount, 'time')}.`
      : '';
  const figure = ranking(
    'Content',
    parts,
    () =>
      `${percent(repeatedTextBytes + duplicateMediaBytes, totalOf(parts))} of it is repeats.${pictures}`,
    ['blue', 'teal', 'purple', 'green'],
  );
  return figure.plot ? figure : { ...figure, sentence: 'It is empty.' };
}

export function compactionsFigure({ growth, compactions, contentBytes }: Analysis): Figure {
  const points = [
    { x: 0, y: 0 },
    ...growth.map(({ compaction, bytes }) => ({ x: compaction, y: bytes })),
    { x: compactions + 1, y: contentBytes },
  ];
  const label = (x: number): string => {
    if (x === 0) return 'Start';
    return x > compactions ? 'Now' : `No. ${x}`;
  };
  return {
    sentence:
      compactions > 0
        ? `It was compacted ${count(compactions, 'time')}, and grew by ${formatBytes(contentBytes / (compactions + 1))} from one to the next.`
        : 'It has never been compacted.',
    plot: compactions > 0 ? line(points, label, 1) : undefined,
    headings: ['Compaction', 'Size by then>'],
    rows: points.slice(1).map(({ x, y }) => [label(x), formatBytes(y)]),
  };
}

export function recordsFigure({ heaviestKinds, damagedLines }: Analysis): Figure {
  const damage =
    damagedLines > 0
      ? ` ${count(damagedLines, 'line is', 'lines are')} damaged, and always left as found.`
      : '';
  const kinds = heaviestKinds.map(({ kind, count: times, bytes }) => ({
    name: `${kind} (${times})`,
    bytes,
  }));
  const figure = ranking(
    'Record (count)',
    kinds,
    () => `The heaviest records are of the kind “${plain(heaviestKinds[0].kind)}”.${damage}`,
  );
  return figure.plot ? figure : { ...figure, sentence: 'It has no records.' };
}
