import { ACTION_NAMES, type SessionAction } from '../src/model/plan.ts';
import { actionsFor, marksOf, type SessionRow } from '../src/model/views.ts';
import { type Button, button } from './controls.ts';
import { h, keyed } from './dom.ts';
import { host } from './host.ts';

const ACTIONS: SessionAction[] = ['optimize', 'compress', 'undo', 'trim', 'remove-media', 'delete'];

/** A button for every action on the sessions with these keys, or just for those that `row` allows. */
export function actionButtons(keys: () => string[], row?: SessionRow): Button[] {
  const act = (label: string, action: Parameters<typeof host.act>[0]): Button => keyed(action, button(label, () => host.act(action, keys())));
  const isOffered = (action: SessionAction): boolean => !row || actionsFor(row).includes(action);
  return [
    ...ACTIONS.filter(isOffered).map((action) => act(ACTION_NAMES[action], action)),
    ...(row?.kept ? [] : [act('Keep', 'keep')]),
    ...(!row || row.kept ? [act('Stop keeping', 'unkeep')] : []),
    ...(!row || row.figures?.mediaCount ? [act('Save pictures…', 'savePictures')] : []),
  ];
}

export const marks = (row: SessionRow): HTMLElement[] => [...(row.origin === 'subagent' ? ['subagent'] : []), ...marksOf(row)].map((mark) => h('span', { class: 'mark' }, mark));
