import prettyBytes from 'pretty-bytes';

export const formatBytes = (bytes: number): string => prettyBytes(Math.round(bytes));

export const formatDate = (time: number): string => (time > 0 ? new Date(time).toLocaleDateString('sv') : '');

export const percent = (part: number, whole: number): string => `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;

export const count = (amount: number, noun: string, plural = `${noun}s`): string =>
  `${amount.toLocaleString('en-US')} ${amount === 1 ? noun : plural}`;

/** One line with no control or text-direction characters, so that it cannot drive a terminal or disguise its neighbours. */
export const plain = (text: string): string => text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]+/gu, ' ');

export const shorten = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text;
