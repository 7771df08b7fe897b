import type { ComponentChild, ComponentChildren, VNode } from 'preact';

interface CardProps {
  title: string;
  class?: string;
  children: ComponentChildren;
}

export function Card({ title, class: extraClass = '', children }: CardProps): VNode {
  return (
    <section class={`card ${extraClass}`} aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export interface TableProps {
  /** A heading that ends in `>` aligns its column right. */
  headings: string[];
  rows: ComponentChild[][];
}

export function Table({ headings, rows }: TableProps): VNode {
  const classes = headings.map((heading) => (heading.endsWith('>') ? 'number' : undefined));
  return (
    <table>
      <thead>
        <tr>
          {headings.map((heading, column) => (
            <th scope="col" class={classes[column]}>
              {heading.replace(/>$/, '')}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((cells) => (
          <tr>
            {cells.map((cell, column) => (
              <td class={classes[column]}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
