import stringWidth from 'fast-string-width';
import { plain } from '../model/format.ts';

/**
 * Aligned columns with no borders, so that lines can be searched and cut. A heading that ends in `>` aligns its column right.
 * The rows are gone through twice, so that a long table is never in memory.
 */
export function* tableLines(
  headings: string[],
  rows: () => Iterable<string[]>,
  indent = '',
): Generator<string> {
  function* cells(): Generator<string[]> {
    yield headings.map((heading) => heading.replace(/>$/, ''));
    for (const row of rows()) yield row.map(plain);
  }
  const widths = headings.map(() => 0);
  for (const row of cells()) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column], stringWidth(cell))));
  }
  const align = (cell: string, column: number): string => {
    const padding = ' '.repeat(widths[column] - stringWidth(cell));
    return headings[column].endsWith('>') ? padding + cell : cell + padding;
  };
  yield* cells()
    .map((row) => (indent + row.map(align).join('  ')).trimEnd())
    .filter((line) => line !== '');
}

export const table = (headings: string[], rows: string[][], indent = ''): string =>
  [...tableLines(headings, () => rows, indent)].join('\n');

export const paragraphs = (...blocks: (string | false | undefined)[]): string =>
  blocks.filter(Boolean).join('\n\n');

export const lines = (...texts: (string | false | undefined)[]): string =>
  texts.flatMap((text) => (text ? plain(text) : [])).join('\n');
