import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from 'chart.js';
import { Flow, SankeyController } from 'chartjs-chart-sankey';
import type { VNode } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Card, Table, type TableProps } from './layout.tsx';
import { ThemeRevision } from './theme.ts';

Chart.register(
  BarController,
  BarElement,
  LineController,
  LineElement,
  PointElement,
  CategoryScale,
  LinearScale,
  Filler,
  Legend,
  Tooltip,
  SankeyController,
  Flow,
);

export interface Plot {
  height: number;
  /** Labels are fitted to the width. */
  configure(width: number): ChartConfiguration;
}

export interface Figure extends TableProps {
  /** The conclusion, or the reason why there is nothing to draw. */
  sentence: string;
  plot?: Plot;
}

function Canvas({ plot, label }: { plot: Plot; label: string }): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<Chart>(null);
  const [width, setWidth] = useState(0);

  useLayoutEffect(() => {
    // A card that is hidden has no width, and keeps its last.
    const measure = (): void => setWidth((last) => frame.current?.clientWidth || last);
    const observer = new ResizeObserver(measure);
    observer.observe(frame.current!);
    measure();
    return () => {
      observer.disconnect();
      chart.current?.destroy();
    };
  }, []);

  useLayoutEffect(() => {
    if (width === 0) return;
    const configuration = plot.configure(width);
    if (!chart.current) {
      chart.current = new Chart(canvas.current!, configuration);
      return;
    }
    // A chart that is updated in place keeps the tooltip that the user is reading.
    chart.current.data = configuration.data;
    chart.current.options = configuration.options!;
    chart.current.update();
  }, [plot, width]);

  return (
    <div ref={frame} class="chart" style={{ height: `${plot.height}px` }}>
      <canvas ref={canvas} role="img" aria-label={label} />
    </div>
  );
}

/** A heading, a sentence, a chart, and the same figures as text. */
export function ChartCard({ title, figure }: { title: string; figure: Figure }): VNode {
  const { sentence, plot, headings, rows } = figure;
  const theme = useContext(ThemeRevision);
  return (
    <Card title={title}>
      <p class="sentence">{sentence}</p>
      {plot && (
        <Canvas key={theme} plot={plot} label={`${sentence} The figures follow as a table.`} />
      )}
      {plot && (
        <details>
          <summary>Figures</summary>
          <div class="scrolls">
            <Table headings={headings} rows={rows} />
          </div>
        </details>
      )}
    </Card>
  );
}
