import { useEffect, useState } from 'preact/hooks';
import type { Heading } from '../../../markdown/render.ts';
import { Button } from '../controls.tsx';
import { revealElement } from '../markdown/dom.ts';

const MIN_HEADING_COUNT = 4;
const MAX_LEVEL_COUNT = 3;
/** Matches the breakpoint at which run.css puts the outline in its own column. */
const WIDE_LAYOUT_QUERY = '(min-width: 900px)';

export function Outline({ headings }: { headings: Heading[] }) {
  const [open, setOpen] = useState(() => matchMedia(WIDE_LAYOUT_QUERY).matches);
  useEffect(() => {
    const mediaQuery = matchMedia(WIDE_LAYOUT_QUERY);
    mediaQuery.onchange = ({ matches }) => setOpen(matches);
    return () => (mediaQuery.onchange = null);
  }, []);
  if (headings.length < MIN_HEADING_COUNT) return null;
  const minDepth = headings.reduce((minimum, { depth }) => Math.min(minimum, depth), Infinity);
  return (
    <nav class="outline" aria-label="Outline">
      <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>Outline</summary>
        <ul>
          {headings
            .filter(({ depth, text }) => depth < minDepth + MAX_LEVEL_COUNT && text !== '')
            .map(({ id, depth, text }) => (
              <li key={id} class={`level-${depth - minDepth}`}>
                <Button kind="link" onClick={() => revealElement(() => document.getElementById(id))}>
                  {text}
                </Button>
              </li>
            ))}
        </ul>
      </details>
    </nav>
  );
}
