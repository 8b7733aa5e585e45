import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { getErrorMessage } from '../../../core/errors.ts';
import { useController } from '../../controller-client.ts';
import type { BlockResult } from '../../messages/run.ts';
import { Button, Section } from '../controls.tsx';
import { DocumentView } from '../markdown/Markdown.tsx';
import { createButton, createElement } from '../markdown/dom.ts';
import type { MarkdownDocument } from '../markdown/use-document.ts';
import type { DraftStore } from './use-draft.ts';

const TERMINAL_OPEN_TIMEOUT_MS = 3000;

interface InstructionsProps {
  document: MarkdownDocument;
  checkedTaskIds: string[];
  /** Undefined if the run cannot be answered. */
  store: DraftStore | undefined;
}

export function Instructions({ document, checkedTaskIds, store }: InstructionsProps) {
  const controller = useController();
  const container = useRef<HTMLDivElement>(null);
  // The run may end while a code block is running.
  const storeRef = useRef(store);
  storeRef.current = store;
  const [hintsHidden, setHintsHidden] = useState(false);
  const hasHints = useMemo(
    () => document.chunks.some((html) => html.includes(' class="hint"')),
    [document.chunks],
  );

  useLayoutEffect(() => {
    const checkedIds = new Set(checkedTaskIds);
    for (const checkbox of container.current?.querySelectorAll<HTMLInputElement>('[data-task]') ?? []) {
      checkbox.checked = checkedIds.has(checkbox.dataset.task ?? '');
      checkbox.disabled = !store;
    }
  }, [document, checkedTaskIds, store]);

  const findCodeBlock = (block: number) =>
    container.current?.querySelector(`[data-run="${block}"]`)?.closest('.code');

  function showBlockStatus(block: number, ...content: (Node | string)[]) {
    const code = findCodeBlock(block);
    code?.querySelector('.code-note')?.remove();
    code?.append(Object.assign(createElement('div', 'code-note', ...content), { role: 'status' }));
  }

  function showBlockResult(block: number, { status, markdown }: BlockResult) {
    const currentStore = storeRef.current;
    if (markdown === undefined || !currentStore) return showBlockStatus(block, status);
    const addOutputButton = createButton('secondary', 'Add Output to Response', () => {
      currentStore.appendToResponse(markdown);
      showBlockStatus(block, `${status} Output added to the response.`);
      container.current?.querySelector<HTMLElement>(`[data-run="${block}"]`)?.focus();
    });
    showBlockStatus(block, status, addOutputButton);
  }

  function handleClick({ target }: MouseEvent) {
    const block =
      target instanceof Element ? target.closest<HTMLElement>('[data-run]')?.dataset.run : undefined;
    if (block === undefined) return;
    showBlockStatus(Number(block), 'Running in the terminal…');
    // Opening the terminal shrinks the page, which can move the block out of view.
    const code = findCodeBlock(Number(block));
    const signal = AbortSignal.timeout(TERMINAL_OPEN_TIMEOUT_MS);
    addEventListener('resize', () => code?.scrollIntoView({ block: 'center' }), { signal });
    controller.request('runBlock', { block: Number(block) }).then(
      (result) => showBlockResult(Number(block), result),
      (error: unknown) => showBlockStatus(Number(block), getErrorMessage(error)),
    );
  }

  function handleChange({ target }: Event) {
    if (!(target instanceof HTMLInputElement) || !store) return;
    const checkedIds = new Set(store.getDraft().ticks);
    const isTaskChecked = (id: string) => (id === target.dataset.task ? target.checked : checkedIds.has(id));
    store.updateDraft({ ticks: document.tasks.map(({ id }) => id).filter(isTaskChecked) });
  }

  if (document.chunks.length === 0) return null;
  const hintsToggle = hasHints && (
    <Button
      kind="quiet"
      icon={hintsHidden ? 'eye' : 'eye-closed'}
      onClick={() => setHintsHidden(!hintsHidden)}
    >
      {hintsHidden ? 'Show Hints' : 'Hide Hints'}
    </Button>
  );
  return (
    <Section title="Instructions" tools={hintsToggle}>
      <div
        class={hintsHidden ? 'instructions hints-hidden' : 'instructions'}
        onClick={handleClick}
        onChange={handleChange}
      >
        <DocumentView document={document} origin="instructions" container={container} />
      </div>
    </Section>
  );
}
