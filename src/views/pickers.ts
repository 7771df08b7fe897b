import * as vscode from 'vscode';
import type { SessionAction } from '../model/actions.ts';
import { DEFAULT_TRIM, TRIM_CHOICES, type TrimOptions } from '../model/analysis.ts';
import { largestFirst, sum } from '../model/collections.ts';
import { count, formatBytes, formatDate } from '../model/format.ts';
import { CATEGORY_NAMES } from '../model/inventory.ts';
import type { Focus } from '../model/overview.ts';
import { marksOf, type PlanView, titleOf } from '../model/views.ts';
import type { Model } from './model.ts';
import { inert } from './safe-text.ts';

type Choice<T> = vscode.QuickPickItem & { value: T };

/** Nothing is ticked to begin with. Undefined if the user leaves, or there is nothing to pick. */
async function pickMany<T>(
  title: string,
  choices: Choice<T>[],
  whenNone: string,
): Promise<T[] | undefined> {
  if (choices.length === 0) return void vscode.window.showInformationMessage(whenNone);
  const picked = await vscode.window.showQuickPick(choices, {
    title,
    canPickMany: true,
    matchOnDescription: true,
    matchOnDetail: true,
    placeHolder: 'Tick one or more',
  });
  return picked?.map(({ value }) => value);
}

export async function pickOne<T>(title: string, choices: Choice<T>[]): Promise<T | undefined> {
  return (await vscode.window.showQuickPick(choices, { title, matchOnDescription: true }))?.value;
}

async function sessionChoices(model: Model, action?: SessionAction): Promise<Choice<string>[]> {
  return (await model.engine.candidates(action)).map((row) => ({
    value: row.key,
    label: inert(titleOf(row), 100),
    description: [formatBytes(row.bytes), ...marksOf(row)].join(' · '),
    detail: inert(
      [row.agentName, formatDate(row.lastUsed), row.project].filter(Boolean).join(' · '),
    ),
  }));
}

export const pickSessions = async (
  model: Model,
  title: string,
  action?: SessionAction,
): Promise<string[] | undefined> =>
  pickMany(title, await sessionChoices(model, action), 'There is no session that this applies to.');

export const pickSession = async (model: Model, title: string): Promise<string | undefined> =>
  pickOne(title, await sessionChoices(model));

/** Resolves to the first path of each item. Like items of one store are one choice. */
export async function pickCleanables(
  model: Model,
  { agent, category }: Focus = {},
): Promise<string[] | undefined> {
  const stores = (await model.engine.stores()).filter(
    (store) => (agent ?? store.agent) === store.agent,
  );
  const groups = stores.flatMap((store) =>
    Array.from(
      Map.groupBy(
        store.cleanables.filter((item) => (category ?? item.category) === item.category),
        (item) => item.what,
      ).values(),
      (items) => ({
        store,
        items,
        bytes: sum(items, (item) => item.bytes),
      }),
    ),
  );
  const choices = groups.sort(largestFirst).map(({ store, items, bytes }) => ({
    value: items.map((item) => item.paths[0]),
    label: `${store.agentName}: ${items[0].what}`,
    description: `${formatBytes(bytes)} · ${CATEGORY_NAMES[items[0].category]} · ${count(items.length, 'item')}`,
    detail: inert(`${items[0].cost} In ${store.root}`),
  }));
  return (await pickMany('Clean', choices, 'There is nothing to clean.'))?.flat();
}

export function pickOffers({ offers }: PlanView): Promise<string[] | undefined> {
  const choices = offers.map(({ path, title, bytes, reason }) => ({
    value: path,
    label: inert(title, 100),
    description: formatBytes(bytes),
    detail: inert(reason),
  }));
  return pickMany('Reclaim: these go only if you tick them', choices, '');
}

async function askKilobytes(title: string, bytes: number): Promise<number | undefined> {
  const validateInput = (text: string): string | undefined =>
    Number(text) >= 1 && Number.isFinite(Number(text))
      ? undefined
      : 'Give a number of kilobytes, 1 or more.';
  const text = await vscode.window.showInputBox({
    title,
    value: String(bytes / 1000),
    prompt: 'In kilobytes',
    validateInput,
  });
  return text === undefined ? undefined : Math.round(Number(text) * 1000);
}

/** Shows each choice of Trim with its saving, and lets the thresholds be changed. */
export async function pickTrim(
  model: Model,
  sessions: string[],
  options = DEFAULT_TRIM,
): Promise<TrimOptions | undefined> {
  const savings = await model.task('Working out what Trim would free', (task) =>
    model.engine.trimSavings(task, sessions, options),
  );
  const choices = options.choices.map((value) => ({
    value,
    label: TRIM_CHOICES[value],
    description: formatBytes(savings[value]),
    detail:
      value === 'thinking'
        ? `All thinking up to the last block of ${formatBytes(options.thinkingBytes)} or more`
        : `Each piece of ${formatBytes(options.outputBytes)} or more`,
  }));
  const thresholds = {
    value: 'thresholds' as const,
    label: '$(settings) Change the size thresholds…',
  };
  const picked = await pickMany<TrimOptions['choices'][number] | 'thresholds'>(
    'Trim: what should go?',
    [...choices, thresholds],
    '',
  );
  if (!picked?.length) return undefined;
  if (!picked.includes('thresholds')) {
    return { ...options, choices: picked as TrimOptions['choices'] };
  }
  const outputBytes = await askKilobytes('Trim output and progress from', options.outputBytes);
  const thinkingBytes =
    outputBytes && (await askKilobytes('Trim thinking from', options.thinkingBytes));
  return outputBytes && thinkingBytes
    ? pickTrim(model, sessions, { ...options, outputBytes, thinkingBytes })
    : undefined;
}
