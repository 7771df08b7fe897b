import { count, formatBytes } from '../src/model/format.ts';
import type { Overview, Retention } from '../src/model/overview.ts';
import type { HistoryEntry } from '../src/model/plan.ts';
import { HISTORY_HEADINGS, historyCells } from '../src/text/history-text.ts';
import { button, checkbox, dropdown } from './controls.ts';
import { changeDetector, type Child, fill, h, keyed, table } from './dom.ts';
import { host } from './host.ts';

const USUAL_DAYS = [7, 30, 90, 0];

function retentionRow({ days, isUnconfirmed, bytes, folders, orphans, orphanBytes }: Retention): Child[] {
  const choices = [...new Set([...USUAL_DAYS, days])].sort((a, b) => (a || Infinity) - (b || Infinity));
  const options = choices.map((choice): [number, string] => [choice, choice === 0 ? 'Forever' : count(choice, 'day')]);
  const orphaned = orphans > 0 ? `, of which ${count(orphans, 'is an orphan', 'are orphans')} (${formatBytes(orphanBytes)})` : '';
  return [
    h(
      'div',
      { class: 'row' },
      h('span', {}, 'Keep data for'),
      keyed('days', dropdown('Keep data for', options, days, (chosen) => host.setRetention(chosen))),
      keyed('reclaim', button('Reclaim disk space', () => host.reclaim())),
      h('span', { class: 'quiet' }, `Codex homes: ${formatBytes(bytes)} in ${count(folders, 'folder')}${orphaned}.`),
    ),
    isUnconfirmed && h('div', { class: 'row warning' }, `A program set this. Nothing is removed for its age until you accept it.`, keyed('accept', button('Accept', () => host.setRetention(days)))),
  ];
}

/** Retention, automatic care, and the last runs. */
export class Upkeep {
  private readonly settings = h('div');
  private readonly runs = h('div', { class: 'scrolls' });
  private readonly hasChanged = changeDetector();
  readonly element = h('section', { class: 'card', 'aria-label': 'Upkeep' }, h('h2', {}, 'Upkeep'), this.settings, h('details', {}, h('summary', {}, 'Last runs'), this.runs));

  show({ retention, automaticCare, isCareWaiting }: Overview, history: HistoryEntry[]): void {
    fill(this.runs, history.length > 0 ? table(HISTORY_HEADINGS, history.map(historyCells)) : h('p', {}, 'No action has run yet.'));
    if (!this.hasChanged([retention, automaticCare, isCareWaiting])) return;
    const text = `Automatic care: each week, shrink idle sessions over 100 MB with no loss${retention ? ', and reclaim when the editor starts' : ''}`;
    const onTick = async (isOn: boolean): Promise<void> => {
      await host.setAutomaticCare(isOn);
      // If its plan was turned down, nothing has changed, and the tick has to go all the same.
      this.hasChanged([]);
      this.show(await host.overview({}), history);
    };
    const waiting = 'Automatic care holds back: these rules would remove more than you have agreed to.';
    fill(
      this.settings,
      ...(retention ? retentionRow(retention) : []),
      keyed('care', checkbox('Automatic care', automaticCare === true, onTick, text)),
      isCareWaiting && h('div', { class: 'row warning' }, waiting, keyed('review', button('Review plan', () => host.setAutomaticCare(true)))),
    );
  }
}
