import type { Media } from '../src/model/analysis.ts';
import { count, formatBytes } from '../src/model/format.ts';
import { button } from './controls.ts';
import { changeDetector, fill, h } from './dom.ts';
import { host } from './host.ts';

const PAGE_SIZE = 24;
/** A larger one would hold up the editor on its way to the page. */
const LARGEST_PREVIEW = 16e6;

/** A session's pictures. Each is fetched only when it scrolls into view. */
export class Gallery {
  private readonly grid = h('div', { class: 'gallery' });
  private readonly sentence = h('p', { class: 'sentence' });
  private readonly more = button('Show more', () => this.addPage());
  readonly element = h('section', { class: 'card', 'aria-label': 'Pictures' }, h('h2', {}, 'Pictures'), this.sentence, this.grid, this.more);
  private readonly hasChanged = changeDetector();
  private readonly waiting = new Map<Element, () => Promise<void>>();
  private readonly observer = new IntersectionObserver((entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => this.fetch(target)));
  private fetching: Promise<void> = Promise.resolve();
  private key = '';
  private media: Media[] = [];

  show(key: string, media: Media[]): void {
    if (!this.hasChanged([key, media])) return;
    [this.key, this.media] = [key, media];
    this.observer.disconnect();
    this.waiting.clear();
    this.sentence.textContent = media.length > 0 ? 'Those with the most bytes in repeats come first.' : 'It holds no pictures.';
    fill(this.grid);
    this.addPage();
  }

  private addPage(): void {
    const first = this.grid.childElementCount;
    this.grid.append(...this.media.slice(first, first + PAGE_SIZE).map((media, i) => this.tile(media, first + i + 1)));
    this.more.hidden = this.grid.childElementCount >= this.media.length;
  }

  private tile({ mime, bytes, copies, fingerprint }: Media, number: number): HTMLElement {
    const { key } = this;
    const isPicture = /^image\//i.test(mime);
    const frame = h('div', { class: 'frame quiet' }, !isPicture ? 'Audio or video' : bytes > LARGEST_PREVIEW ? 'Too large to preview' : 'Loading…');
    const load = async (): Promise<void> => {
      const data = frame.isConnected ? await host.picture(key, fingerprint).catch(() => undefined) : undefined;
      // In an <img>, an SVG can run no script and load nothing.
      const image = h('img', { alt: `Picture ${number}`, draggable: 'false', src: URL.createObjectURL(new Blob([(data ?? '') as BlobPart], { type: mime })) });
      fill(frame, await image.decode().then(() => image, () => 'No preview'));
      URL.revokeObjectURL(image.src);
    };
    if (isPicture && bytes <= LARGEST_PREVIEW) {
      this.waiting.set(frame, load);
      this.observer.observe(frame);
    }
    return h('figure', {}, frame, h('figcaption', {}, `Stored ${count(copies, 'time')}, ${formatBytes(bytes)} each`));
  }

  /** One at a time, so that a screenful of pictures is not all in memory on its way. */
  private fetch(frame: Element): void {
    this.observer.unobserve(frame);
    this.fetching = this.fetching.then(this.waiting.get(frame));
  }
}
