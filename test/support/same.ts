import assert from 'node:assert/strict';

/** Compares maps of long texts, and shows only where they first differ. */
export function assertSameTexts(actual, expected) {
  assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort());
  for (const [name, text] of Object.entries(expected)) {
    if (actual[name] === text) continue;
    let at = 0;
    while (actual[name][at] === text[at]) at++;
    const around = (whole) => whole.slice(Math.max(0, at - 200), at + 200);
    assert.equal(
      around(actual[name]),
      around(text),
      `${name} differs at ${at}:\n${around(actual[name])}\n--- expected:\n${around(text)}`,
    );
  }
}

/** Any run of base64 that is long enough to be a piece of a picture. */
export const MEDIA_RUN = /[A-Za-z0-9+/]{500}/;
