import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { RunRow } from '../../../protocol/views.ts';
import { useController, useControllerEvent } from '../../controller-client.ts';
import { Button, CopyButton, Section } from '../controls.tsx';
import { createElement } from '../markdown/dom.ts';
import { normalizeTerminalOutput, splitIntoBlocks } from './log-text.ts';

const BLOCK_LENGTH = 16 * 1024;
/** Slightly above the runner's limit, so that blocks are dropped here only from a log that is followed live. */
const MAX_RETAINED_LENGTH = 11 * 1024 * 1024;
const HEAD_BLOCK_COUNT = 64;

/**
 * Returns a function that appends text to `container`. The log is stored only in the DOM, in blocks that are laid out
 * only while visible.
 */
function createLogAppender(container: HTMLElement) {
  const partialBlock = createElement('div', 'log-open');
  container.replaceChildren(partialBlock);
  let remainder = '';
  let retainedLength = 0;
  return (text: string): void => {
    const split = splitIntoBlocks(remainder + text, BLOCK_LENGTH);
    remainder = split.remainder;
    for (const raw of split.blocks) {
      const blockText = normalizeTerminalOutput(raw);
      const block = createElement('div', 'log-block', blockText);
      block.style.containIntrinsicBlockSize = `auto ${blockText.split('\n').length}lh`;
      partialBlock.before(block);
      retainedLength += blockText.length;
    }
    partialBlock.textContent = normalizeTerminalOutput(remainder);
    while (retainedLength > MAX_RETAINED_LENGTH && container.children.length > HEAD_BLOCK_COUNT + 1) {
      const oldest = container.children[HEAD_BLOCK_COUNT];
      retainedLength -= oldest?.textContent?.length ?? 0;
      oldest?.previousElementSibling?.classList.add('log-gap');
      oldest?.remove();
    }
  };
}

export function Log({ run }: { run: RunRow }) {
  const controller = useController();
  const containerRef = useRef<HTMLDivElement>(null);
  const appendRef = useRef<(text: string) => void>(undefined);
  const [isEmpty, setEmpty] = useState(true);
  const [atEnd, setAtEnd] = useState(true);
  useControllerEvent('log', (text) => {
    appendRef.current?.(text);
    setEmpty(false);
  });
  useLayoutEffect(() => {
    if (containerRef.current) appendRef.current = createLogAppender(containerRef.current);
    controller.send('followLog', {});
  }, []);

  const tools = !isEmpty && (
    <span>
      {!atEnd && (
        <Button
          kind="quiet"
          icon="arrow-down"
          onClick={() => containerRef.current?.parentElement?.scrollTo(0, 0)}
        >
          Go to End
        </Button>
      )}
      <CopyButton text={() => containerRef.current?.textContent ?? ''} />
    </span>
  );
  const emptyMessage = run.endedAt === null ? 'No output yet.' : 'No output.';
  return (
    <Section title="Log" tools={tools}>
      {isEmpty && <p class="muted">{run.state === 'queued' ? 'The run is queued.' : emptyMessage}</p>}
      <div
        class="card log"
        role="group"
        aria-label="Output"
        tabIndex={0}
        hidden={isEmpty}
        onScroll={(event) => setAtEnd(event.currentTarget.scrollTop > -2)}
      >
        <div ref={containerRef} />
      </div>
    </Section>
  );
}
