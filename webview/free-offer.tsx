// The plan of Free up space: its groups, and what of them is ticked.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { ACTIONS } from '../src/model/actions.ts';
import { sum, toggled } from '../src/model/collections.ts';
import { count, formatBytes, plain } from '../src/model/format.ts';
import { GROUPS } from '../src/model/overview.ts';
import type { PlanView, Reason, Suggestion } from '../src/model/views.ts';
import { Button, Checkbox } from './controls.tsx';

export interface Choice extends Suggestion {
  isTicked: boolean;
  /** The positions in the plan of the items that were unticked. */
  without: Set<number>;
}

interface ChoiceProps {
  choice: Choice;
  onChange(changes: Partial<Choice>): void;
}

function chosenBytes({ plan, without }: Choice): number {
  return plan.bytes - sum(plan.items, (item) => (without.has(item.position) ? item.bytes : 0));
}

function savingOf(choice: Choice): string {
  const { plan } = choice;
  if (plan.count > 0) {
    return `${plan.isEstimate ? 'about ' : ''}${formatBytes(chosenBytes(choice))}`;
  }
  return plan.deferrable.items.length > 0 ? 'later' : 'nothing now';
}

function summaryOf({ count: items, reasons }: PlanView): string {
  const parts: string[] = [];
  if (items > 0) parts.push(count(items, 'item'));
  if (reasons.length > 0) parts.push(`${sum(reasons, (reason) => reason.count)} left alone`);
  return parts.join(', ');
}

/** The items of a list of what was left alone, and of what else there is to know. */
export function Remarks({ reasons, notes }: { reasons: Reason[]; notes: string[] }): VNode {
  const lines = reasons.map(
    ({ reason, count: items, title }) => `${items > 1 ? count(items, 'item') : title}: ${reason}`,
  );
  return (
    <>
      {[...lines, ...notes].map((line) => (
        <li>{plain(line)}</li>
      ))}
    </>
  );
}

function Items({ choice: { plan, without }, onChange }: ChoiceProps): VNode {
  const unlisted = plan.count - plan.items.length;
  return (
    <ul class="items scrolls">
      {plan.items.map(({ action, title, bytes, position }) => {
        const { name, subject } = ACTIONS[action];
        const text = plain(subject === 'session' ? `${name}: ${title}` : title);
        const onTick = (isTicked: boolean): void =>
          onChange({ without: toggled(without, position, !isTicked) });
        return (
          <li class="row apart">
            <Checkbox label={text} isChecked={!without.has(position)} onChange={onTick}>
              {text}
            </Checkbox>
            <span class="saving">{formatBytes(bytes)}</span>
          </li>
        );
      })}
      {unlisted > 0 && <li class="quiet">And {count(unlisted, 'smaller item')}.</li>}
    </ul>
  );
}

function Group({ choice, onChange }: ChoiceProps): VNode {
  const { plan } = choice;
  const { name, cost } = GROUPS[choice.group];
  const summary = summaryOf(plan);
  // Hundreds of checkboxes are slow to make, so they wait until the list is opened.
  const [wasOpened, setWasOpened] = useState(false);
  const isEmpty = plan.count === 0 && plan.deferrable.items.length === 0;
  return (
    <section class="group" aria-label={name}>
      <div class="row apart">
        <Checkbox
          label={name}
          isChecked={choice.isTicked}
          isDisabled={isEmpty}
          onChange={(isTicked) => onChange({ isTicked })}
        >
          <strong>{name}</strong>
        </Checkbox>
        <strong class="saving">{savingOf(choice)}</strong>
      </div>
      <p class="quiet">{cost}</p>
      {(summary !== '' || plan.notes.length > 0) && (
        <details onToggle={() => setWasOpened(true)}>
          <summary>{summary || 'Why'}</summary>
          {wasOpened && <Items choice={choice} onChange={onChange} />}
          <ul class="quiet">
            <Remarks reasons={plan.reasons} notes={plan.notes} />
          </ul>
        </details>
      )}
    </section>
  );
}

function confirmationOf(ticked: Choice[]): string {
  if (ticked.length === 0) return 'Tick a group';
  // A lossy action and a lossless one can each count the same repeats.
  const overlaps = ticked.length > 1 && ticked.some(({ group }) => group === 'lossy');
  const isEstimate = overlaps || ticked.some(({ plan }) => plan.isEstimate);
  return `Free ${isEstimate ? 'about ' : ''}${formatBytes(sum(ticked, chosenBytes))}`;
}

interface OfferProps {
  choices: Choice[];
  isAnalysing: boolean;
  onChange(choices: Choice[]): void;
  onConfirm(ticked: Choice[]): void;
  onCancel(): void;
}

export function Offer({ choices, isAnalysing, onChange, onConfirm, onCancel }: OfferProps): VNode {
  const ticked = choices.filter((choice) => choice.isTicked);
  return (
    <>
      {isAnalysing && (
        <p class="quiet">
          The analysis is still running. This covers the sessions that it has reached, which are the
          largest.
        </p>
      )}
      {choices.map((choice, index) => (
        <Group
          choice={choice}
          onChange={(changes) => onChange(choices.with(index, { ...choice, ...changes }))}
        />
      ))}
      <div class="row end">
        <Button onClick={onCancel}>Cancel</Button>
        <Button isPrimary isDisabled={ticked.length === 0} onClick={() => onConfirm(ticked)}>
          {confirmationOf(ticked)}
        </Button>
      </div>
    </>
  );
}
