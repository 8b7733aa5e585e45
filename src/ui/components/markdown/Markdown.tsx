import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { linkifyUrls } from '../../../markdown/value-inserter.ts';
import { useController } from '../../controller-client.ts';
import type { PathOrigin } from '../../messages/run.ts';
import { COPIED_LABEL_DURATION_MS } from '../controls.tsx';
import { revealElement } from './dom.ts';
import { loadImages } from './images.ts';
import { sanitizeHtml } from './sanitize.ts';
import { type MarkdownDocument, useDocument } from './use-document.ts';

function findAnchor(container: HTMLElement, idPrefix: string, href: string): HTMLElement | undefined {
  const name = href.slice(1).replace(/^user-content-/, '');
  const candidateIds = [name, idPrefix + name].map((id) => id.toLowerCase());
  return [...container.querySelectorAll<HTMLElement>('[id]')].find(({ id }) =>
    [id, encodeURI(id)].some((spelling) => candidateIds.includes(spelling.toLowerCase())),
  );
}

/** While `html` is undefined, renders an empty placeholder that reserves the chunk's height. */
function Chunk({ html, origin }: { html: string | undefined; origin: PathOrigin }) {
  const controller = useController();
  const chunk = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (html === undefined || !chunk.current) return;
    chunk.current.replaceChildren(sanitizeHtml(html));
    loadImages(chunk.current, origin, controller);
  }, [html, origin]);
  return <div class="chunk" ref={chunk} />;
}

interface DocumentProps {
  document: MarkdownDocument;
  origin: PathOrigin;
  container?: RefObject<HTMLDivElement | null>;
}

export function DocumentView({ document, origin, container }: DocumentProps) {
  const controller = useController();
  const fallbackRef = useRef<HTMLDivElement>(null);
  const root = container ?? fallbackRef;
  const chunks = useMemo(
    () =>
      document.chunks.map((html, index) => (
        <Chunk key={index} html={index < document.visibleChunkCount ? html : undefined} origin={origin} />
      )),
    [document, origin],
  );

  function handleClick(event: MouseEvent) {
    const rootElement = root.current;
    if (!(event.target instanceof Element) || !rootElement) return;
    const href = event.target.closest('a')?.getAttribute('href');
    const copyButton = event.target.closest<HTMLElement>('[data-copy]');
    if (copyButton) {
      controller.send('copyText', { text: document.blocks[Number(copyButton.dataset.copy)]?.text ?? '' });
      copyButton.lastElementChild?.replaceChildren('Copied');
      setTimeout(() => copyButton.lastElementChild?.replaceChildren('Copy'), COPIED_LABEL_DURATION_MS);
    }
    if (typeof href !== 'string') return;
    // Stop the event before it reaches the editor's own link handler.
    event.preventDefault();
    event.stopPropagation();
    if (event.target.closest('button')) return;
    if (href.startsWith('#')) revealElement(() => findAnchor(rootElement, document.idPrefix, href));
    else controller.send('openLink', { target: href, origin });
  }

  return (
    <div class="markdown" ref={root} inert={document.isExcerpt} onClick={handleClick}>
      {chunks}
    </div>
  );
}

/** Renders Markdown other than instructions, with no interactive tasks or runnable code blocks. */
export function Markdown({ text, origin = 'root' }: { text: string; origin?: PathOrigin }) {
  return <DocumentView document={useDocument(text)} origin={origin} />;
}

/** Renders `text` verbatim, with http(s) URLs as links. */
export function PlainText({ text }: { text: string }) {
  const document = useMemo(() => {
    const chunks = [`<span class="value">${linkifyUrls(text)}</span>`];
    return {
      chunks,
      visibleChunkCount: 1,
      isExcerpt: false,
      idPrefix: '',
      headings: [],
      tasks: [],
      blocks: [],
    };
  }, [text]);
  return <DocumentView document={document} origin="elsewhere" />;
}
