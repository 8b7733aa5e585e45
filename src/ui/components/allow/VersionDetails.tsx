import { useState } from 'preact/hooks';
import type { TrustRequest } from '../../../protocol/views.ts';
import { ScrollArea } from '../controls.tsx';
import { ExecutionCard } from './ExecutionCard.tsx';
import { VerbatimText } from './VerbatimText.tsx';

const DIFF_LINE_CLASSES: Record<string, string> = {
  '+': 'added',
  '-': 'removed',
  '@': 'muted',
  '\\': 'muted',
};

/** Shows a diff if `isUpdate`, otherwise the file's content, which is rendered only when expanded. */
function FileChange({ path, patch, isUpdate }: TrustRequest['changes'][number] & { isUpdate: boolean }) {
  const [isOpen, setOpen] = useState(isUpdate);
  return (
    <details class="card" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="card-head">
        {isUpdate && 'Changed: '}
        <VerbatimText text={path} />
      </summary>
      {isOpen && (
        <ScrollArea label={path}>
          <div class="exact">
            {isUpdate ? (
              patch.split('\n').map((line, index) => (
                <div key={index} class={DIFF_LINE_CLASSES[line.charAt(0)]}>
                  <VerbatimText text={line} />
                </div>
              ))
            ) : (
              <VerbatimText text={patch.replace(/(^|\n)(?:[@\\][^\n]*\n?)?\+?/g, '$1')} />
            )}
          </div>
        </ScrollArea>
      )}
    </details>
  );
}

/** Shows everything that a version can execute or send once it is allowed. */
export function VersionDetails({ allowance: trustRequest }: { allowance: TrustRequest }) {
  const { execution, agent, sends, files, isUpdate, changes } = trustRequest;
  return (
    <>
      {execution && (
        <ExecutionCard title="Runs with your user's permissions" execution={execution} agent={agent} />
      )}
      {sends.length > 0 && (
        <div class="card">
          <div class="card-head">Sends the run's title, summary and fields</div>
          <div class="card-body exact">
            <VerbatimText text={sends.join('\n')} />
          </div>
        </div>
      )}
      <p>
        {isUpdate ? 'Allowing covers ' : 'No version has been allowed before. Allowing covers '}
        <VerbatimText text={new Intl.ListFormat('en').format(files)} /> in this version only.{' '}
        {execution && <strong>Code that they call is not covered.</strong>}
      </p>
      {changes.map((change) => (
        <FileChange key={`${trustRequest.version}${change.path}`} {...change} isUpdate={isUpdate} />
      ))}
    </>
  );
}
