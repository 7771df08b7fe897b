import type { ComponentChild, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { type Analysis, TRIM_CHOICES, type TrimChoice } from '../src/model/analysis.ts';
import { count, formatBytes, formatDate, plain } from '../src/model/format.ts';
import { type SessionDetail, type SessionRow, titleOf } from '../src/model/views.ts';
import { ChartCard } from './chart-card.tsx';
import { Button, TextButton } from './controls.tsx';
import { compactionsFigure, recordsFigure, sessionCompositionFigure } from './figures.ts';
import { Gallery } from './gallery.tsx';
import { host, page, useAnswer, useReadyMark } from './host.ts';
import { Card, Table } from './layout.tsx';
import { ActionButtons, Marks } from './session-actions.tsx';

function Heading({ detail: { row, analysis } }: { detail: SessionDetail }): VNode {
  const facts = [
    `${formatBytes(row.bytes)} on disk`,
    row.agentName,
    `last used ${formatDate(row.lastUsed)}`,
    row.project,
  ];
  return (
    <div class="stack tight">
      <div class="row">
        <h1>{plain(titleOf(row))}</h1>
        <Marks row={row} />
      </div>
      <p class="quiet">{plain(facts.filter(Boolean).join(' · '))}</p>
      {row.archived && <p>Archiving moved it and freed nothing.</p>}
      {row.problem && <p class="warning">{plain(row.problem)}</p>}
      {!analysis && (
        <p>{row.agentName} keeps this chat in a database, which we measure and never change.</p>
      )}
      <div class="row">
        <ActionButtons keys={[row.key]} row={row} />
        <Button onClick={() => host.act('reveal', [row.path])}>Reveal file</Button>
      </div>
    </div>
  );
}

function Savings({ row, analysis: { savings } }: { row: SessionRow; analysis: Analysis }): VNode {
  const rows = [['Optimize (no loss)', formatBytes(savings.optimize)]];
  if (row.actions.includes('compress')) {
    rows.push(['Compress (no loss)', `about ${formatBytes(savings.compress)}`]);
  }
  for (const [choice, bytes] of Object.entries(savings.trim)) {
    rows.push([`Trim: ${TRIM_CHOICES[choice as TrimChoice]}`, formatBytes(bytes)]);
  }
  rows.push(['Remove media', formatBytes(savings.removeMedia)]);
  return (
    <Card title="What each action would free">
      <Table headings={['Action', 'Would free>']} rows={rows} />
    </Card>
  );
}

function relativeCells(relation: string, row: SessionRow): ComponentChild[] {
  const open = (): void => page.go({ page: 'session', key: row.key });
  return [
    <TextButton onClick={open}>{plain(titleOf(row))}</TextButton>,
    relation,
    formatBytes(row.bytes),
  ];
}

function Relatives({ detail }: { detail: SessionDetail }): VNode {
  const { subagents, subagentCount, forks, forkOf } = detail;
  const rows = [
    ...(forkOf ? [relativeCells('Base', forkOf)] : []),
    ...forks.map((fork) => relativeCells('Fork', fork)),
    ...subagents.map((subagent) => relativeCells('Subagent', subagent)),
  ];
  const unlisted = subagentCount - subagents.length;
  return (
    <Card title="Subagents and forks">
      {rows.length === 0 ? (
        <p class="sentence">It has none that we know of.</p>
      ) : (
        <div class="scrolls">
          <Table headings={['Session', 'Is its', 'Size>']} rows={rows} />
        </div>
      )}
      {unlisted > 0 && <p class="quiet">And {count(unlisted, 'smaller subagent')}.</p>}
    </Card>
  );
}

function Details({ detail }: { detail: SessionDetail }): VNode {
  const { row, analysis } = detail;
  return (
    <>
      <Heading detail={detail} />
      {analysis && (
        <div class="cards two">
          <ChartCard title="What it is made of" figure={sessionCompositionFigure(analysis)} />
          <Savings row={row} analysis={analysis} />
          <ChartCard title="Growth with each compaction" figure={compactionsFigure(analysis)} />
          <ChartCard title="Heaviest records" figure={recordsFigure(analysis)} />
        </div>
      )}
      {analysis && <Gallery sessionKey={row.key} media={analysis.media} />}
      <Relatives detail={detail} />
    </>
  );
}

/** One session in full. */
export function SessionPage({ sessionKey }: { sessionKey: string }): VNode {
  const detail = useAnswer(async () => (await host.detail(sessionKey)) ?? null, []);
  const navigation = useRef<HTMLElement>(null);
  useReadyMark(detail !== undefined);
  useLayoutEffect(() => {
    window.scrollTo(0, 0);
    navigation.current?.querySelector('button')?.focus();
  }, []);
  return (
    <main class="stack">
      <nav ref={navigation}>
        <TextButton onClick={() => page.go({ page: 'overview' })}>← All sessions</TextButton>
      </nav>
      {detail === undefined && (
        <p class="quiet" role="status">
          Analysing…
        </p>
      )}
      {detail === null && <p>This session is no longer there.</p>}
      {detail && <Details detail={detail} />}
    </main>
  );
}
