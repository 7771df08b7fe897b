import { Chart } from 'chart.js';

export type Hue = 'blue' | 'green' | 'amber' | 'purple' | 'teal' | 'grey';

/** A canvas draws `var(--…)` as black, so colours are looked up. */
export const cssValue = (name: string): string => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

const listeners = new Set<() => void>();

function applyTheme(): void {
  Chart.defaults.color = cssValue('vscode-foreground');
  Chart.defaults.borderColor = cssValue('line');
  Chart.defaults.font.family = cssValue('vscode-font-family');
  Chart.defaults.animation = false;
  Chart.defaults.maintainAspectRatio = false;
  for (const listener of listeners) listener();
}

export const onThemeChange = (listener: () => void): void => void listeners.add(listener);

export function followTheme(): void {
  applyTheme();
  // The editor sets its colours on the root element, and the kind of theme on the body.
  const observer = new MutationObserver(applyTheme);
  observer.observe(document.documentElement, { attributeFilter: ['style'] });
  observer.observe(document.body, { attributeFilter: ['class'] });
}
