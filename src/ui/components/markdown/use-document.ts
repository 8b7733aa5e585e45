import { useId, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { PlaceholderValues } from '../../../markdown/placeholders.ts';
import { type RenderResult, getLeadingLines, renderMarkdown } from '../../../markdown/render.ts';
import { RENDER_ALL_EVENT } from './dom.ts';
import { highlightCode } from './highlight.ts';

/** Small enough to keep typing and scrolling responsive between frames. */
const CHUNKS_PER_FRAME = 5;

export interface MarkdownDocument extends RenderResult {
  idPrefix: string;
  /** The number of chunks in the DOM. */
  visibleChunkCount: number;
  /** Whether this is only the first screen of a long text, shown for the first frame. */
  isExcerpt: boolean;
}

/** Calls `callback` after the next frame is painted. Returns a function that cancels the call. */
function scheduleAfterPaint(callback: () => void): () => void {
  let isActive = true;
  requestAnimationFrame(() => setTimeout(() => isActive && callback()));
  return () => (isActive = false);
}

/** Renders a long `text` incrementally: the first screen immediately, then `CHUNKS_PER_FRAME` chunks per frame. */
export function useDocument(text: string, values?: PlaceholderValues): MarkdownDocument {
  const idPrefix = `${useId()}-`;
  const valuesKey = useMemo(() => JSON.stringify(values), [values]);
  const [frameCount, setFrameCount] = useState(0);
  const source = frameCount === 0 ? getLeadingLines(text) : text;
  const isExcerpt = source.length < text.length;
  const rendered = useMemo(
    // An excerpt has no tasks: they are counted and checked only against the complete text.
    () =>
      isExcerpt
        ? { ...renderMarkdown(source, { values, idPrefix }), tasks: [] }
        : renderMarkdown(source, { values, idPrefix, highlight: highlightCode }),
    [source, valuesKey],
  );
  const visibleChunkCount = Math.min(Math.max(frameCount, 1) * CHUNKS_PER_FRAME, rendered.chunks.length);
  const isComplete = !isExcerpt && visibleChunkCount === rendered.chunks.length;

  useLayoutEffect(() => {
    if (isComplete) return undefined;
    const renderAllChunks = () => setFrameCount(Infinity);
    const cancelCallback = scheduleAfterPaint(() => setFrameCount((count) => count + 1));
    addEventListener(RENDER_ALL_EVENT, renderAllChunks);
    return () => {
      cancelCallback();
      removeEventListener(RENDER_ALL_EVENT, renderAllChunks);
    };
  }, [isComplete, frameCount]);

  return useMemo(
    () => ({ ...rendered, idPrefix, visibleChunkCount, isExcerpt }),
    [rendered, visibleChunkCount],
  );
}
