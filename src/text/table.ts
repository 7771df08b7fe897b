import stringWidth from 'fast-string-width';
import { plain } from '../model/format.ts';

/** Aligned columns with no borders, so that lines can be searched and cut. A heading that ends in `>` aligns its column right. */
export function table(headings: string[], rows: string[][], indent = ''): string {
  const cells = [headings.map((heading) => heading.replace(/>$/, '')), ...rows.map((row) => row.map(plain))];
  const widths = headings.map((_, column) => cells.reduce((most, row) => Math.max(most, stringWidth(row[column])), 0));
  const align = (cell: string, column: number): string => {
    const padding = ' '.repeat(widths[column] - stringWidth(cell));
    return headings[column].endsWith('>') ? padding + cell : cell + padding;
  };
  return cells
    .map((row) => (indent + row.map(align).join('  ')).trimEnd())
    .filter((line) => line !== '')
    .join('\n');
}

export const paragraphs = (...blocks: (string | false | undefined)[]): string => blocks.filter(Boolean).join('\n\n');

export const lines = (...texts: (string | false | undefined)[]): string => texts.flatMap((text) => (text ? plain(text) : [])).join('\n');
