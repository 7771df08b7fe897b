import type { Chart, ChartConfiguration, Plugin } from 'chart.js';
import { sum } from '../src/model/collections.ts';
import { formatBytes, plain, shorten } from '../src/model/format.ts';
import type { Plot } from './chart-card.tsx';
import { cssValue, type Hue } from './theme.ts';

export interface Series {
  name: string;
  hue: Hue | Hue[];
  values: number[];
}

const ROW_HEIGHT = 36;
const BAR_HEIGHT = 8;

/** Writes each bar's name and total above it, where there is the whole width for them. */
const captions: Plugin<'bar'> = {
  id: 'captions',
  afterDatasetsDraw({ ctx, data, scales, chartArea: { left, right } }: Chart<'bar'>) {
    ctx.save();
    Object.assign(ctx, {
      fillStyle: cssValue('vscode-foreground'),
      font: `12px ${cssValue('vscode-font-family')}`,
      textBaseline: 'bottom',
    });
    (data.labels as string[]).forEach((label, row) => {
      const y = scales.y.getPixelForValue(row) - BAR_HEIGHT / 2 - 3;
      const total = formatBytes(sum(data.datasets, (dataset) => dataset.data[row] as number));
      let name = shorten(label, 100);
      while (name.length > 2 && ctx.measureText(`${name}  ${total}`).width > right - left) {
        name = shorten(name, name.length - 1);
      }
      ctx.fillText(name, left, y);
      ctx.fillText(total, right - ctx.measureText(total).width, y);
    });
    ctx.restore();
  },
};

/** Horizontal bars, stacked when there are several series. */
export function bars(labels: string[], series: Series[], onClick?: (row: number) => void): Plot {
  const longest = Math.max(1, ...labels.map((_, row) => sum(series, ({ values }) => values[row])));
  const configure = (): ChartConfiguration<'bar'> => ({
    type: 'bar',
    plugins: [captions],
    data: {
      labels: labels.map(plain),
      datasets: series.map(({ name, hue, values }) => ({
        label: name,
        data: values,
        backgroundColor: [hue].flat().map(cssValue),
        barThickness: BAR_HEIGHT,
      })),
    },
    options: {
      indexAxis: 'y',
      layout: { padding: { top: 8 } },
      interaction: { mode: 'index', axis: 'y', intersect: false },
      onClick: (_, [bar]) => bar && onClick?.(bar.index),
      scales: {
        x: { display: false, stacked: true, max: longest },
        y: { display: false, stacked: true },
      },
      plugins: {
        legend: {
          display: series.length > 1,
          position: 'bottom',
          align: 'start',
          onClick: () => {},
          labels: { boxWidth: 10, boxHeight: 10 },
        },
        tooltip: {
          callbacks: {
            label: ({ dataset, raw }) => `${dataset.label}: ${formatBytes(raw as number)}`,
          },
        },
      },
    },
  });
  return {
    height: labels.length * ROW_HEIGHT + (series.length > 1 ? 60 : 8),
    configure: configure as () => ChartConfiguration,
  };
}

/** Bytes against a number, such as a time, which `label` puts into words. */
export function line(
  points: { x: number; y: number }[],
  label: (x: number) => string,
  step: number,
): Plot {
  const min = points[0].x;
  const max = points.at(-1)!.x;
  const configure = (width: number): ChartConfiguration<'line'> => ({
    type: 'line',
    data: {
      datasets: [
        {
          data: points,
          borderColor: cssValue('blue'),
          backgroundColor: `${cssValue('blue')}33`,
          fill: true,
          borderWidth: 2,
          pointRadius: points.length > 20 ? 0 : 3,
        },
      ],
    },
    options: {
      interaction: { mode: 'nearest', axis: 'x', intersect: false },
      scales: {
        x: {
          type: 'linear',
          min,
          max,
          grid: { display: false },
          ticks: {
            maxRotation: 0,
            includeBounds: false,
            stepSize: step * Math.ceil((max - min) / step / (width / 130)),
            callback: (x) => label(Number(x)),
          },
        },
        y: {
          beginAtZero: true,
          border: { display: false },
          ticks: { maxTicksLimit: 5, callback: (bytes) => formatBytes(Number(bytes)) },
        },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          displayColors: false,
          callbacks: {
            title: ([{ parsed }]) => label(parsed.x!),
            label: ({ parsed }) => formatBytes(parsed.y!),
          },
        },
      },
    },
  });
  return { height: 170, configure: configure as () => ChartConfiguration };
}
