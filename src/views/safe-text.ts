import { plain, shorten } from '../model/format.ts';

const BREAK = '\u200b';

/** One line in which neither `$(icon)` nor `[text](link)` takes effect, for the parts of the editor that would render them. */
export const inert = (text: string, most = 500): string =>
  shorten(plain(text), most).replace(/[$\]](?=\()/g, `$&${BREAK}`);
