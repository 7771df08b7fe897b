import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatBytes, percent, plain } from '../src/model/format.ts';
import type { Flow, Focus, Overview } from '../src/model/overview.ts';
import { ChartCard } from './chart-card.tsx';
import { Button } from './controls.tsx';
import {
  agentsFigure,
  agesFigure,
  compositionFigure,
  growthFigure,
  originsFigure,
  projectsFigure,
} from './figures.ts';
import { bytesIn, flowFigure, focusName } from './flow.tsx';
import { host, page, useAnswer, useReadyMark } from './host.ts';
import { SessionTable } from './session-table.tsx';
import { Upkeep } from './upkeep.tsx';

function activityOf({ isScanning, isAnalysing, composition, bytes }: Overview): string {
  if (isScanning) return 'Scanning…';
  if (bytes === 0) return 'No coding agent has stored anything on this machine yet.';
  if (!isAnalysing) return '';
  const done = percent(composition.analysed, composition.analysable);
  return `Analysing: ${done} done, largest first. What can be freed may still grow.`;
}

function Statistic({
  label,
  bytes,
  isGood,
}: {
  label: string;
  bytes: number;
  isGood?: boolean;
}): VNode {
  return (
    <div class={isGood ? 'statistic good' : 'statistic'}>
      <dt>{label}</dt>
      <dd>{formatBytes(bytes)}</dd>
    </div>
  );
}

function Header({ overview }: { overview: Overview }): VNode {
  const { bytes, freeDisk, flows, problems } = overview;
  const lossless = bytesIn(flows, { outcome: 'lossless' });
  const status = [activityOf(overview), ...problems.map(plain)].join(' ').trim();
  return (
    <>
      <header>
        <h1 class="unseen">Agent Storage</h1>
        <dl>
          <Statistic label="Held by agents" bytes={bytes} />
          {freeDisk !== undefined && <Statistic label="Free disk" bytes={freeDisk} />}
          <Statistic
            label={`Can be freed with no loss${lossless > 0 ? ', about' : ''}`}
            bytes={lossless}
            isGood
          />
        </dl>
        <Button isPrimary isDisabled={bytes === 0} onClick={() => page.go({ page: 'free' })}>
          Free up space
        </Button>
      </header>
      <p class="quiet" role="status">
        {status || null}
      </p>
    </>
  );
}

interface FocusProps {
  focus: Focus;
  onFocus(focus: Focus): void;
}

function FocusBar({ flows, focus, onFocus }: FocusProps & { flows: Flow[] }): VNode | null {
  const name = focusName(flows, focus);
  if (name === '') return null;
  const canClean =
    (focus.outcome ?? 'clean') === 'clean' && bytesIn(flows, { ...focus, outcome: 'clean' }) > 0;
  return (
    <div class="row focus">
      <strong role="status">{`Showing ${name}: ${formatBytes(bytesIn(flows, focus))}`}</strong>
      {canClean && <Button onClick={() => host.clean(focus)}>Clean…</Button>}
      <Button onClick={() => onFocus({})}>Show everything</Button>
    </div>
  );
}

function Charts({ overview, focus, onFocus }: FocusProps & { overview: Overview }): VNode {
  const { flows, origins, composition, projects, ages, totals } = overview;
  return (
    <>
      <ChartCard
        title="Where it is, and what can be done"
        figure={flowFigure(flows, focus, onFocus)}
      />
      <FocusBar flows={flows} focus={focus} onFocus={onFocus} />
      <div class="cards">
        <ChartCard title="By agent" figure={agentsFigure(flows, onFocus)} />
        <ChartCard title="Root sessions and subagents" figure={originsFigure(origins)} />
        <ChartCard title="What sessions are made of" figure={compositionFigure(composition)} />
        <ChartCard title="By project" figure={projectsFigure(projects)} />
        <ChartCard title="By age" figure={agesFigure(ages)} />
        <ChartCard title="Growth" figure={growthFigure(totals)} />
      </div>
    </>
  );
}

/** The disk at a glance. */
export function OverviewPage({ isHidden }: { isHidden: boolean }): VNode {
  const [focus, setFocus] = useState<Focus>({});
  const [overview, history] =
    useAnswer(() => Promise.all([host.overview(focus), host.history()]), [focus]) ?? [];
  useReadyMark(overview !== undefined);
  return (
    <main class="stack" hidden={isHidden}>
      {overview && <Header overview={overview} />}
      <div class="stack" hidden={!overview?.bytes}>
        {overview && <Charts overview={overview} focus={focus} onFocus={setFocus} />}
        <SessionTable focus={focus} />
        {overview && history && <Upkeep overview={overview} history={history} />}
      </div>
    </main>
  );
}
