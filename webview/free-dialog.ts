import { sum } from '../src/model/collections.ts';
import { count, formatBytes, plain } from '../src/model/format.ts';
import { type GroupId, GROUPS } from '../src/model/overview.ts';
import { ACTION_NAMES } from '../src/model/plan.ts';
import { reasonOf } from '../src/model/refusal.ts';
import type { Reason, ReportView, Suggestion } from '../src/model/views.ts';
import { button, checkbox } from './controls.ts';
import { type Child, fill, h } from './dom.ts';
import { host } from './host.ts';

const reasonItem = ({ reason, count: times, title }: Reason): HTMLElement => h('li', {}, plain(`${times > 1 ? count(times, 'item') : title}: ${reason}`));

/** One group, and what of it is ticked. */
class Group {
  readonly id: GroupId;
  readonly plan: Suggestion['plan'];
  readonly without = new Set<number>();
  isTicked = false;
  private readonly saving = h('strong', { class: 'saving' });

  constructor({ group, plan }: Suggestion) {
    this.id = group;
    this.plan = plan;
  }

  get bytes(): number {
    return this.plan.bytes - sum(this.plan.items, (item) => (this.without.has(item.position) ? item.bytes : 0));
  }

  element(onChange: () => void): HTMLElement {
    const { plan } = this;
    const { name, cost } = GROUPS[this.id];
    const update = (): void => {
      this.saving.textContent = plan.count > 0 ? `${plan.isEstimate ? 'about ' : ''}${formatBytes(this.bytes)}` : plan.deferrable.items.length > 0 ? 'later' : 'nothing now';
      onChange();
    };
    const tick = checkbox(name, false, (isTicked) => ((this.isTicked = isTicked), update()), h('strong', {}, name));
    tick.disabled = plan.count === 0 && plan.deferrable.items.length === 0;
    const items = h('ul', { class: 'items scrolls' });
    const summary = [plan.count > 0 && count(plan.count, 'item'), plan.reasons.length > 0 && `${sum(plan.reasons, (reason) => reason.count)} left alone`].filter(Boolean).join(', ');
    const details = h('details', {}, h('summary', {}, summary || 'Why'), items, h('ul', { class: 'quiet' }, ...plan.reasons.map(reasonItem), ...plan.notes.map((note) => h('li', {}, plain(note)))));
    details.addEventListener('toggle', () => fill(items, ...this.itemRows(update)), { once: true });
    update();
    return h('section', { class: 'group', 'aria-label': name }, h('div', { class: 'row apart' }, tick, this.saving), h('p', { class: 'quiet' }, cost), Boolean(summary || plan.notes[0]) && details);
  }

  private itemRows(update: () => void): Child[] {
    const { items, count: total } = this.plan;
    const rows = items.map(({ action, title, bytes, position }) => {
      const text = plain(action === 'clean' ? title : `${ACTION_NAMES[action]}: ${title}`);
      const toggle = (isIn: boolean): void => (this.without[isIn ? 'delete' : 'add'](position), update());
      return h('li', { class: 'row apart' }, checkbox(text, true, toggle, text), h('span', { class: 'saving' }, formatBytes(bytes)));
    });
    return [...rows, total > items.length && h('li', { class: 'quiet' }, `And ${count(total - items.length, 'smaller item')}.`)];
  }
}

/** Free up space: the plan, its confirmation, its progress and its report, in one place. */
export class FreeDialog {
  private readonly body = h('div', { class: 'stack tight' });
  readonly element = h('dialog', { 'aria-label': 'Free up space' }, h('h1', {}, 'Free up space'), this.body);
  private readonly bar = h('progress', { 'aria-label': 'Progress' });
  private readonly status = h('p', { class: 'quiet', role: 'status' });
  private isRunning = false;

  async open(): Promise<void> {
    if (!this.element.open) this.element.showModal();
    if (this.isRunning) return;
    this.wait('Working out what can go…');
    try {
      const [suggestions, { isAnalysing }] = await Promise.all([host.suggest(), host.overview({})]);
      this.offer(suggestions.map((suggestion) => new Group(suggestion)), isAnalysing);
    } catch (error) {
      this.fail(error);
    }
  }

  progress(label: string, fraction: number): void {
    this.bar.value = fraction;
    this.status.textContent = plain(label);
  }

  private show(content: Child[], ...buttons: (HTMLElement | false)[]): void {
    fill(this.body, ...content, h('div', { class: 'row end' }, ...buttons));
    requestAnimationFrame(() => this.body.querySelector<HTMLElement>('vscode-checkbox:not([disabled]), vscode-button:not([disabled])')?.focus());
  }

  private closing(label: string): HTMLElement {
    return button(label, () => this.element.close());
  }

  private wait(message: string): void {
    this.bar.removeAttribute('value');
    this.status.textContent = message;
    this.show([this.bar, this.status]);
  }

  private fail(error: unknown): void {
    this.show([h('p', { class: 'warning', role: 'alert' }, plain(reasonOf(error)))], this.closing('Close'));
  }

  private offer(groups: Group[], isAnalysing: boolean): void {
    const ticked = (): Group[] => groups.filter((group) => group.isTicked);
    const confirm = button('', () => this.run(ticked()), 'primary');
    const onChange = (): void => {
      const isEstimate = ticked().some(({ id, plan }) => plan.isEstimate || (id === 'lossy' && ticked().length > 1));
      confirm.disabled = ticked().length === 0;
      confirm.textContent = confirm.disabled ? 'Tick a group' : `Free ${isEstimate ? 'about ' : ''}${formatBytes(sum(ticked(), (group) => group.bytes))}`;
    };
    const note = isAnalysing && h('p', { class: 'quiet' }, 'The analysis is still running. This covers the sessions that it has reached, which are the largest.');
    this.show([note, ...groups.map((group) => group.element(onChange))], this.closing('Cancel'), confirm);
  }

  private async run(groups: Group[]): Promise<void> {
    const offered = [...this.body.childNodes];
    this.isRunning = true;
    this.wait('Starting…');
    try {
      const report = await host.free(groups.map(({ plan, without }) => ({ plan: plan.id, without: [...without] })), groups.some(({ id }) => id === 'lossy'));
      if (report) this.report(report);
      else fill(this.body, ...offered);
    } catch (error) {
      this.fail(error);
    } finally {
      this.isRunning = false;
    }
  }

  private report(report: ReportView): void {
    const { headline, freeDisk, reasons, notes, undoable, deferrable, busyStores } = report;
    const then = (label: string, work: () => unknown): HTMLElement => button(label, () => (this.element.close(), work()));
    if (!this.element.open) this.element.showModal();
    this.show(
      [h('h2', { role: 'status' }, headline), freeDisk && h('p', {}, freeDisk), h('ul', {}, ...reasons.map(reasonItem), ...notes.map((note) => h('li', {}, plain(note))))],
      button('Done', () => this.element.close(), 'primary'),
      undoable.length > 0 && then('Undo', () => host.act('undo', undoable)),
      deferrable.items.length > 0 && then('Do it when the agent closes it', () => host.followUp(report, 'defer')),
      busyStores.length > 0 && then('Copy command', () => host.followUp(report, 'command')),
      reasons.length > 0 && button('Retry', () => this.open()),
    );
  }
}
