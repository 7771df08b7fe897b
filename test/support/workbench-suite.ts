import assert from 'node:assert/strict';
import { codeServer } from '../rigs/editor.ts';
import { Workbench } from '../rigs/workbench.ts';

/** Gives the tests of a suite one editor, in which they run in order. A failure leaves a screenshot. */
export function withWorkbench(prepare) {
  const state = {};
  before(async function () {
    if (!codeServer()) this.skip();
    Object.assign(state, await prepare());
    state.editor = await Workbench.start({
      ...state,
      settings: { 'workbench.colorTheme': 'Default Dark Modern', ...state.settings },
    });
  });
  afterEach(async function () {
    if (this.currentTest.state === 'failed')
      await state.editor.screenshot(
        `failed ${this.currentTest.title.replace(/\W+/g, ' ').slice(0, 50)}`,
      );
    await state.editor.page.keyboard.press('Escape');
    await state.editor.clearToasts();
  });
  after(async () => {
    await state.editor?.stop();
    assert.deepEqual(state.editor?.complaints ?? [], []);
  });
  return state;
}

/** How many of a canvas's pixels are drawn in a colour, as against grey. */
export const colouredPixels = (canvas) =>
  canvas.evaluate((element) => {
    const { data } = element.getContext('2d').getImageData(0, 0, element.width, element.height);
    return data.filter(
      (_, i) => i % 4 === 0 && data[i + 3] > 50 && Math.abs(data[i] - data[i + 2]) > 40,
    ).length;
  });
