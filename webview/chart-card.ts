import { BarController, BarElement, CategoryScale, Chart, type ChartConfiguration, Filler, Legend, LinearScale, LineController, LineElement, PointElement, Tooltip } from 'chart.js';
import { Flow, SankeyController } from 'chartjs-chart-sankey';
import { changeDetector, type Child, fill, h, table } from './dom.ts';
import { onThemeChange } from './theme.ts';

Chart.register(BarController, BarElement, LineController, LineElement, PointElement, CategoryScale, LinearScale, Filler, Legend, Tooltip, SankeyController, Flow);

export interface Figure {
  /** The conclusion, or the reason why there is nothing to draw. */
  sentence: string;
  chart?: { height: number; configure: (width: number) => ChartConfiguration };
  headings: string[];
  rows: Child[][];
}

/** A heading, a sentence, a chart, and the same figures as text. */
export class ChartCard<Data> {
  readonly element: HTMLElement;
  private readonly describe: (data: Data) => Figure;
  private readonly sentence = h('p', { class: 'sentence' });
  private readonly canvas = h('canvas', { role: 'img' });
  private readonly frame = h('div', { class: 'chart' }, this.canvas);
  private readonly figures = h('div', { class: 'scrolls' });
  private readonly details = h('details', {}, h('summary', {}, 'Figures'), this.figures);
  private readonly hasChanged = changeDetector();
  private figure: Figure | undefined;
  private chart: Chart | undefined;
  private width = 0;

  constructor(title: string, describe: (data: Data) => Figure) {
    this.describe = describe;
    this.element = h('section', { class: 'card', 'aria-label': title }, h('h2', {}, title), this.sentence, this.frame, this.details);
    onThemeChange(() => this.draw());
    // Labels are fitted to the width, and a card that is hidden has none.
    new ResizeObserver(() => this.frame.clientWidth !== this.width && this.frame.clientWidth > 0 && this.draw()).observe(this.frame);
  }

  show(data: Data): void {
    if (!this.hasChanged(data)) return;
    const { sentence, chart, headings, rows } = (this.figure = this.describe(data));
    this.sentence.textContent = sentence;
    this.canvas.setAttribute('aria-label', `${sentence} The figures follow as a table.`);
    this.frame.hidden = !chart;
    this.details.hidden = !chart;
    this.frame.style.height = `${chart?.height ?? 0}px`;
    fill(this.figures, table(headings, rows));
    this.draw();
  }

  private draw(): void {
    this.chart?.destroy();
    this.width = this.frame.clientWidth;
    this.chart = this.figure?.chart && this.width > 0 ? new Chart(this.canvas, this.figure.chart.configure(this.width)) : undefined;
  }
}
