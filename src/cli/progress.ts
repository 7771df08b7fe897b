import { plain, shorten } from '../model/format.ts';
import type { Task } from '../model/plan.ts';

/** Shows a bar on stderr while the work reports progress, if that is a terminal. */
export async function withProgress<T>(
  work: (onProgress: Task['onProgress']) => Promise<T>,
): Promise<T> {
  if (!process.stderr.isTTY) return work(undefined);
  const { Format, Presets, SingleBar } = await import('cli-progress');
  let label = '';
  const bar = new SingleBar(
    // The label goes in last, so that braces in a title are not taken for placeholders.
    {
      format: (options, { progress }) =>
        `${Format.BarFormat(progress, options)} ${Math.floor(100 * progress)}% ${label}`,
      barsize: 24,
      clearOnComplete: true,
      stopOnComplete: false,
    },
    Presets.shades_classic,
  );
  try {
    return await work((progress) => {
      label = shorten(plain(progress.label), 70);
      if (!bar.isActive) bar.start(1, 0);
      bar.update(progress.fraction);
    });
  } finally {
    bar.stop();
  }
}
