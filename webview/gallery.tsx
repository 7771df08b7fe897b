import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Media } from '../src/model/analysis.ts';
import { count, formatBytes } from '../src/model/format.ts';
import { Button } from './controls.tsx';
import { host } from './host.ts';
import { Card } from './layout.tsx';

const PAGE_SIZE = 24;
/** A larger one would hold up the editor on its way to the page. */
const LARGEST_PREVIEW = 16e6;

/** Pictures are fetched one at a time, so that a screenful is not all in memory on its way. */
let lastFetch: Promise<void> = Promise.resolve();

interface TileProps {
  sessionKey: string;
  media: Media;
  number: number;
}

/** A picture that is fetched only when it scrolls into view. */
function Preview({ sessionKey, media: { mime, fingerprint }, number }: TileProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const [address, setAddress] = useState<string>();
  const [isBroken, setIsBroken] = useState(false);

  useEffect(() => {
    const fetchPicture = async (): Promise<void> => {
      if (!frame.current) return;
      const data = await host.picture(sessionKey, fingerprint).catch(() => undefined);
      if (!data) setIsBroken(true);
      else if (frame.current) {
        setAddress(URL.createObjectURL(new Blob([data as BlobPart], { type: mime })));
      }
    };
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      lastFetch = lastFetch.then(fetchPicture);
    });
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, []);
  useEffect(() => () => URL.revokeObjectURL(address ?? ''), [address]);

  // In an <img>, an SVG can run no script and load nothing.
  const picture = address && (
    <img
      src={address}
      alt={`Picture ${number}`}
      draggable={false}
      onError={() => setIsBroken(true)}
    />
  );
  return (
    <div ref={frame} class="frame quiet">
      {isBroken ? 'No preview' : (picture ?? 'Loading…')}
    </div>
  );
}

function whyNoPreview({ mime, bytes }: Media): string | undefined {
  if (!/^image\//i.test(mime)) return 'Audio or video';
  return bytes > LARGEST_PREVIEW ? 'Too large to preview' : undefined;
}

function Tile(props: TileProps): VNode {
  const { bytes, copies } = props.media;
  const reason = whyNoPreview(props.media);
  return (
    <figure>
      {reason ? <div class="frame quiet">{reason}</div> : <Preview {...props} />}
      <figcaption>{`Stored ${count(copies, 'time')}, ${formatBytes(bytes)} each`}</figcaption>
    </figure>
  );
}

/** A session's pictures. */
export function Gallery({ sessionKey, media }: { sessionKey: string; media: Media[] }): VNode {
  const [shown, setShown] = useState(PAGE_SIZE);
  return (
    <Card title="Pictures">
      <p class="sentence">
        {media.length > 0
          ? 'Those with the most bytes in repeats come first.'
          : 'It holds no pictures.'}
      </p>
      <div class="gallery">
        {media.slice(0, shown).map((item, index) => (
          <Tile key={item.fingerprint} sessionKey={sessionKey} media={item} number={index + 1} />
        ))}
      </div>
      {shown < media.length && (
        <Button onClick={() => setShown(shown + PAGE_SIZE)}>Show more</Button>
      )}
    </Card>
  );
}
