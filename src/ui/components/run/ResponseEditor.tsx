import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { getErrorMessage } from '../../../core/errors.ts';
import { LIMITS, formatByteLimit } from '../../../definition/limits.ts';
import { insertBlock } from '../../../markdown/write.ts';
import { useController } from '../../controller-client.ts';
import { Button } from '../controls.tsx';
import { Markdown } from '../markdown/Markdown.tsx';
import type { DraftStore } from './use-draft.ts';

export interface ResponseLabels {
  label: string;
  requirement: string;
  hint: string;
}

interface ResponseEditorProps {
  text: string;
  labels: ResponseLabels;
  store: DraftStore;
  onError: (message: string) => void;
}

export function ResponseEditor({ text, labels, store, onError }: ResponseEditorProps) {
  const controller = useController();
  const id = useId();
  const textareaRef = useRef<HTMLTextAreaElement>(null);
  const [previewing, setPreviewing] = useState(false);

  // Set the value imperatively, and only if it differs, so that an external change preserves the caret position.
  useLayoutEffect(() => {
    const { response } = store.getDraft();
    if (!textareaRef.current || textareaRef.current.value === response) return;
    const { selectionStart, selectionEnd, value } = textareaRef.current;
    textareaRef.current.value = response;
    if (selectionStart < value.length) textareaRef.current.setSelectionRange(selectionStart, selectionEnd);
  }, [text]);

  function insertMarkdown(markdown: string) {
    if (!textareaRef.current) return;
    const inserted = insertBlock(textareaRef.current.value, markdown, textareaRef.current.selectionEnd);
    textareaRef.current.value = inserted.text;
    textareaRef.current.setSelectionRange(inserted.end, inserted.end);
    store.updateDraft({ response: inserted.text });
  }

  const reportError = (error: unknown) => onError(getErrorMessage(error));

  async function attachUris(uris: string[]) {
    for (const uri of uris) insertMarkdown(await controller.request('attachUri', { uri }));
  }

  async function attachFile(file: File) {
    if (file.size > LIMITS.attachmentBytes)
      throw new Error(`${file.name} is larger than ${formatByteLimit(LIMITS.attachmentBytes)}.`);
    const base64 = await readFileAsBase64(file);
    insertMarkdown(await controller.request('attachData', { name: file.name || 'file', base64 }));
  }

  /** A file that fails does not prevent the others from being attached. */
  async function attachFiles(files: File[]) {
    for (const file of files) await attachFile(file).catch(reportError);
  }

  function handleFileTransfer(event: Event, data: DataTransfer | null) {
    if (!data) return;
    const files = [...data.files];
    const uris = getDroppedFileUris(data);
    // Spreadsheets copy an image of the cells along with their text. Paste the text in that case.
    const isRichText = data.types.includes('text/plain') && data.types.includes('text/html');
    if (files.length > 0 ? event.type === 'paste' && isRichText : uris.length === 0) return;
    event.preventDefault();
    (files.length === 0 ? attachUris(uris) : attachFiles(files)).catch(reportError);
  }

  return (
    <div
      class="field response"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => handleFileTransfer(event, event.dataTransfer)}
    >
      <div class="response-head">
        <label for={id}>
          {labels.label}
          <span class="muted"> ({labels.requirement})</span>
        </label>
        <Button
          kind="quiet"
          icon="list-selection"
          title="Add the lines selected in the editor"
          onClick={() => void controller.request('getSelection', {}).then(insertMarkdown, reportError)}
        >
          Add Selection
        </Button>
        <Button
          kind="quiet"
          icon="attach"
          onClick={() => void controller.request('pickFiles', {}).then(attachUris).catch(reportError)}
        >
          Attach
        </Button>
        <Button
          kind="quiet"
          icon={previewing ? 'edit' : 'open-preview'}
          onClick={() => setPreviewing(!previewing)}
        >
          {previewing ? 'Write' : 'Preview'}
        </Button>
      </div>
      <textarea
        id={id}
        ref={textareaRef}
        hidden={previewing}
        placeholder={`${labels.hint}, in Markdown. Paste an image to attach it.`}
        onInput={({ currentTarget }) => store.updateDraft({ response: currentTarget.value })}
        onPaste={(event) => handleFileTransfer(event, event.clipboardData)}
      />
      {previewing && (
        <div class="preview">
          {text === '' ? <p class="muted">Nothing to preview.</p> : <Markdown text={text} />}
        </div>
      )}
    </div>
  );
}

function readFileAsBase64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve(typeof reader.result === 'string' ? reader.result.replace(/^data:[^,]*,?/, '') : '');
    reader.onerror = () => reject(new Error(`Cannot read "${file.name}".`));
    reader.readAsDataURL(file);
  });
}

/** Files dragged from the editor's Explorer are transferred as URIs. */
const getDroppedFileUris = (data: DataTransfer): string[] =>
  data
    .getData('text/uri-list')
    .split(/\r?\n/)
    .filter((line) => /^(?:file|vscode-remote):/.test(line));
