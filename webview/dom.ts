export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | false | undefined>;

const present = (children: Child[]): (Node | string)[] => children.filter((child): child is Node | string => Boolean(child));

/** The one way in which the page is built. Strings become text nodes, so no title or path is ever parsed as HTML. */
export function h<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes: Attributes = {}, ...children: Child[]): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) if (typeof value === 'string') element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

/** Replaces what is in an element. The keyboard stays on the control with the same `data-key`. */
export function fill(parent: Element, ...children: Child[]): void {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.getAttribute('data-key') : undefined;
  parent.replaceChildren(...present(children));
  const again = focused && [...parent.querySelectorAll<HTMLElement>('[data-key]')].find((element) => element.getAttribute('data-key') === focused);
  // The toolkit's controls can take focus only after their first frame.
  if (again) requestAnimationFrame(() => again.focus({ preventScroll: true }));
}

export function keyed<T extends HTMLElement>(key: string, element: T): T {
  element.setAttribute('data-key', key);
  return element;
}

/** A button that looks like a link. The page has no real links. */
export function textButton(label: string, onClick: () => unknown, attributes: Attributes = {}): HTMLButtonElement {
  const made = h('button', { class: 'link', 'data-key': label, ...attributes }, label);
  made.addEventListener('click', () => void onClick());
  return made;
}

/** A heading that ends in `>` aligns its column right. */
export function table(headings: string[], rows: Child[][]): HTMLTableElement {
  const kind = (column: number): Attributes => ({ class: headings[column].endsWith('>') && 'number' });
  return h(
    'table',
    {},
    h('thead', {}, h('tr', {}, ...headings.map((heading, column) => h('th', { scope: 'col', ...kind(column) }, heading.replace(/>$/, ''))))),
    h('tbody', {}, ...rows.map((cells) => h('tr', {}, ...cells.map((cell, column) => h('td', kind(column), cell))))),
  );
}

/** Says whether data differs from what it was given last, so that what the user is pointing at is not redrawn for nothing. */
export function changeDetector(): (data: unknown) => boolean {
  let last: string | undefined;
  return (data) => last !== (last = JSON.stringify(data));
}
