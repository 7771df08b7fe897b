import readline from 'node:readline/promises';
import { type Command, InvalidArgumentError, Option } from 'commander';
import * as v from 'valibot';
import { LONG_TEXT } from '../jsonl/outline.ts';
import { DEFAULT_TRIM, TRIM_CHOICES, type TrimChoice, type TrimOptions } from '../model/analysis.ts';
import { sum } from '../model/collections.ts';
import { count } from '../model/format.ts';
import { type AgentId, type Category, CLEAN_CATEGORIES } from '../model/inventory.ts';
import { type ActionRequest, SESSION_ACTIONS, type SessionAction } from '../model/plan.ts';
import { UsageError } from '../model/refusal.ts';
import { resolvedPath } from '../system/files.ts';
import { changeSettings, Days, readSettings } from '../system/settings.ts';
import { offersText, planText, reportText } from '../text/action-text.ts';
import { planHeadline } from '../text/wording.ts';
import { Context } from './context.ts';
import { agentOption, isBulk, parseSize, select, type Selection, withSelection } from './selection.ts';
import { lines, paragraphs } from '../text/table.ts';

interface Confirmation {
  dryRun?: boolean;
  yes?: boolean;
}

interface TrimFlags {
  only?: TrimChoice[];
  outputOver?: number;
  thinkingOver?: number;
}

const DESCRIPTIONS: Record<SessionAction, string> = {
  optimize: 'swap repeated media and text for small references; undo restores every byte',
  compress: 'store Codex sessions as .jsonl.zst, which Codex reads itself but other tools do not',
  undo: 'reverse optimize and compress, byte for byte',
  trim: 'cut bulky progress records, tool output and old thinking, for good',
  'remove-media': 'swap pictures, audio and video for placeholders, for good',
  delete: 'remove sessions and their subagents, for good',
};

const hasTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

async function ask(question: string): Promise<boolean> {
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr });
  try {
    return /^y(es)?$/i.test((await terminal.question(`${question} [y/N] `)).trim());
  } finally {
    terminal.close();
  }
}

/** Plan, confirm, apply, report. */
async function act(context: Context, request: ActionRequest, { dryRun, yes }: Confirmation): Promise<void> {
  const { engine } = context;
  const plan = await context.run((task) => engine.plan([request], task));
  const { items, leftAlone, failed, offers, notes } = plan;
  if (dryRun) {
    const json = { dryRun, freedBytes: 0, done: [], plannedBytes: sum(items, (item) => item.bytes), planned: items, leftAlone, failed, offers, notes };
    return context.print(() => json, () => planText(plan));
  }
  const mustAsk = !yes && items.length > 0;
  if (mustAsk) {
    console.error(`${planText(plan)}\n`);
    if (!hasTerminal()) throw new UsageError('Nothing was changed. There is no terminal to confirm on: add --yes to go ahead.');
    if (!(await ask(`${planHeadline(plan)}?`))) throw new UsageError('Nothing was changed.');
  }
  const report = await context.run((task) => engine.apply([{ plan: plan.id }], 'cli', task));
  const unseen = mustAsk ? [] : notes.filter((note) => !report.notes.includes(note));
  context.print(
    () => ({ ...report, offers, notes: [...unseen, ...report.notes] }),
    () => paragraphs(lines(...unseen), offersText(plan), reportText(report)),
  );
  if (report.failed.length > 0 || report.cancelled) process.exitCode = 1;
}

const withConfirmation = (command: Command): Command =>
  command.option('--dry-run', 'print the plan and change nothing').option('-y, --yes', 'confirm without being asked');

const trimOptions = ({ only, outputOver, thinkingOver }: TrimFlags): TrimOptions => ({
  choices: only ?? DEFAULT_TRIM.choices,
  outputBytes: outputOver ?? DEFAULT_TRIM.outputBytes,
  thinkingBytes: thinkingOver ?? DEFAULT_TRIM.thinkingBytes,
});

function parseChoices(text: string): TrimChoice[] {
  if (text.split(',').every((choice) => Object.hasOwn(TRIM_CHOICES, choice))) return text.split(',') as TrimChoice[];
  throw new InvalidArgumentError(`Choose from ${DEFAULT_TRIM.choices.join(', ')}.`);
}

function addSessionAction(program: Command, action: SessionAction): void {
  const command = withConfirmation(withSelection(program.command(action))).description(DESCRIPTIONS[action]);
  if (action === 'trim') {
    command
      .option('--only <choices>', `what to cut, separated by commas: ${DEFAULT_TRIM.choices.join(', ')} (default: all)`, parseChoices)
      .option('--output-over <size>', `cut output and progress from this size on (default: 10kB; output under ${LONG_TEXT} bytes always stays)`, parseSize)
      .option('--thinking-over <size>', 'remove thinking up to the last block of this size (default: 20kB)', parseSize);
  }
  command.action(async (names: string[], options: Selection & Confirmation & TrimFlags) => {
    if (names.length === 0 && !isBulk(options)) throw new UsageError(`Name the sessions to ${action}, or choose them with --all, --agent, --min-size or --older-than.`);
    const context = new Context(command);
    const sessions = select(await context.scan(), names, options).filter(
      ({ agent }) => names.length > 0 || options.agent !== undefined || SESSION_ACTIONS[agent]?.includes(action),
    );
    await act(context, { action, sessions: sessions.map((session) => session.key), trim: trimOptions(options) }, options);
  });
}

async function clean(names: string[], options: Confirmation & { agent?: AgentId }, command: Command): Promise<void> {
  const context = new Context(command);
  const offered = (await context.scan()).stores.flatMap((store) => store.cleanables);
  const categories = names.filter((name): name is Category => CLEAN_CATEGORIES.includes(name as Category));
  const paths = names.filter((name) => !categories.includes(name as Category)).map((name) => {
    const item = offered.find((cleanable) => cleanable.paths.includes(resolvedPath(name)));
    if (!item) throw new UsageError(`${name} is not something that Clean removes. Choose from ${CLEAN_CATEGORIES.join(', ')}, or give the path of an item.`);
    return item.paths[0];
  });
  await act(context, { action: 'clean', categories, paths, agent: options.agent }, options);
}

function parseDays(text: string): number {
  const result = v.safeParse(Days, /^\d+$/.test(text) ? Number(text) : text);
  if (!result.success) throw new InvalidArgumentError(`It ${result.issues[0].message}.`);
  return result.output;
}

async function reclaim(options: Confirmation & { keepDays?: number; pick?: string[] }, command: Command): Promise<void> {
  const context = new Context(command);
  const { confirmedRetentionDays, codexDataRetentionDays: days } = readSettings(context.host);
  const mayAsk = confirmedRetentionDays !== undefined && options.keepDays === undefined && !options.yes && !options.dryRun && hasTerminal();
  if (mayAsk && (await ask(`A program shortened the retention to ${count(days, 'day')}. Accept that?`))) changeSettings(context.host, { codexDataRetentionDays: days });
  await context.scan();
  await act(context, { action: 'reclaim', keepDays: options.keepDays, picked: options.pick?.map(resolvedPath) }, options);
}

export function addActionCommands(program: Command): void {
  for (const action of Object.keys(DESCRIPTIONS) as SessionAction[]) addSessionAction(program, action);
  withConfirmation(program.command('clean'))
    .description('remove caches, logs, temp files, old versions or VM images')
    .argument('<categories...>', `${CLEAN_CATEGORIES.join(', ')}, or the path of one item`)
    .addOption(agentOption())
    .action(clean);
  withConfirmation(program.command('reclaim'))
    .description('apply the retention rule to generated Codex homes, and remove orphaned ones')
    .addOption(new Option('--keep-days <days>', 'use this retention for this run; 0 keeps forever').argParser(parseDays))
    .option('--pick <paths...>', 'also remove these, from what an earlier run offered')
    .action(reclaim);
}
