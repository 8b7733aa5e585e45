import { useMemo, useRef, useState } from 'preact/hooks';
import type { Draft } from '../../../core/run.ts';
import { insertBlock } from '../../../markdown/write.ts';
import { useController, useControllerEvent } from '../../controller-client.ts';

export interface DraftStore {
  /** Returns the latest draft, including changes that are not rendered yet. */
  getDraft: () => Draft;
  updateDraft: (changes: Partial<Draft>) => void;
  /** Adds a block of Markdown to the end of the response. */
  appendToResponse: (markdown: string) => void;
}

/** Sends each change to the controller immediately, because a page cannot send a message when it closes. */
export function useDraft(): [Draft, DraftStore] {
  const controller = useController();
  const [draft, setDraft] = useState<Draft>({ response: '', fields: {}, ticks: [] });
  const draftRef = useRef(draft);
  useControllerEvent('draft', (newDraft) => setDraft((draftRef.current = newDraft)));

  const store = useMemo(() => {
    const updateDraft = (changes: Partial<Draft>) => {
      setDraft((draftRef.current = { ...draftRef.current, ...changes }));
      controller.send('saveDraft', { draft: draftRef.current });
    };
    const appendToResponse = (markdown: string) =>
      updateDraft({ response: insertBlock(draftRef.current.response, markdown).text });
    return { getDraft: () => draftRef.current, updateDraft, appendToResponse };
  }, [controller]);
  return [draft, store];
}
