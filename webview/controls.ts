// The only file that knows which toolkit draws the controls.
import { type Button, type Checkbox, type Dropdown, provideVSCodeDesignSystem, type TextField, vsCodeButton, vsCodeCheckbox, vsCodeDropdown, vsCodeOption, vsCodeTextField } from '@vscode/webview-ui-toolkit';
import { type Child, h } from './dom.ts';

provideVSCodeDesignSystem().register(vsCodeButton(), vsCodeCheckbox(), vsCodeDropdown(), vsCodeOption(), vsCodeTextField());

export type { Button, Checkbox, Dropdown };

function control<T extends HTMLElement>(tag: string, label: string | undefined, ...children: Child[]): T {
  return h(tag as 'div', { 'aria-label': label }, ...children) as HTMLElement as T;
}

export function button(label: string, onClick: () => unknown, appearance: 'primary' | 'secondary' = 'secondary'): Button {
  const made = control<Button>('vscode-button', undefined, label);
  made.appearance = appearance;
  made.addEventListener('click', () => made.disabled || void onClick());
  return made;
}

/** `label` is for screen readers when the box has no text beside it. */
export function checkbox(label: string, isChecked: boolean, onChange: (isChecked: boolean) => unknown, ...text: Child[]): Checkbox {
  const made = control<Checkbox>('vscode-checkbox', label, ...text);
  made.checked = isChecked;
  let known = isChecked;
  // The toolkit also fires "change" when it is first set up.
  made.addEventListener('change', () => known !== made.checked && void onChange((known = made.checked)));
  queueMicrotask(() => made.setAttribute('aria-label', label));
  return made;
}

export function dropdown<T extends string | number>(label: string, options: [T, string][], chosen: T, onChange: (value: T) => unknown): Dropdown {
  const option = ([value, text]: [T, string]): HTMLElement => h('vscode-option' as 'div', { value: String(value), selected: value === chosen && '' }, text);
  const made = control<Dropdown>('vscode-dropdown', label, ...options.map(option));
  made.addEventListener('change', () => void onChange(options.find(([value]) => String(value) === made.value)![0]));
  return made;
}

export function searchField(placeholder: string, onInput: (text: string) => unknown): TextField {
  const made = control<TextField>('vscode-text-field', undefined, h('span', { class: 'unseen' }, placeholder));
  made.placeholder = placeholder;
  made.addEventListener('input', () => void onInput(made.value));
  return made;
}
