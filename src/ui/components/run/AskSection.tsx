import type { Ask as AskData } from '../../../core/run.ts';
import type { RunPage } from '../../../protocol/views.ts';
import { useController } from '../../controller-client.ts';
import { VerbatimText } from '../allow/VerbatimText.tsx';
import { Button, CopyButton, Section } from '../controls.tsx';
import { Markdown } from '../markdown/Markdown.tsx';
import { FileLink, RunLink } from './common.tsx';

const HEADINGS = { question: 'Question', approval: 'Approval', stuck: 'What happened' };

export function Asker({ ask: { asker, run } }: { ask: AskData }) {
  const name = asker ?? 'a program';
  return <span>Asked by {run === null ? name : <RunLink run={{ id: run, title: name }} />}</span>;
}

/** Shows the action to approve verbatim, including invisible characters. */
function ActionCard({ action, actionArguments }: { action: string; actionArguments: AskData['arguments'] }) {
  const json = actionArguments === null ? undefined : JSON.stringify(actionArguments, null, 2);
  return (
    <div class="card">
      <div class="card-head">
        <span>{json ? 'Action and exact arguments' : 'Action'}</span>
        {json && <CopyButton text={json} />}
      </div>
      <div class="card-body">
        <strong class="exact">
          <VerbatimText text={action} />
        </strong>
        {json && (
          <pre class="exact">
            <VerbatimText text={json} />
          </pre>
        )}
      </div>
    </div>
  );
}

/**
 * Shows an ask from an agent or script. Its text is untrusted: code blocks are not runnable and placeholders are not
 * evaluated.
 */
export function AskSection({ page: { run, paths }, ask }: { page: RunPage; ask: AskData }) {
  const controller = useController();
  const { kind, text, action, files, url } = ask;
  // Omit the first line if it is already the title.
  const [firstLine, ...remainingLines] = text.trim().split('\n');
  const body = firstLine?.trim() === run.title ? remainingLines.join('\n') : text;
  const hasBody = body.trim() !== '';
  const hasLinks = files.length > 0 || url !== null;
  if (!hasBody && !hasLinks && action === null) return null;
  return (
    <Section title={HEADINGS[kind]} name="ask">
      {hasBody && <Markdown text={body} />}
      {action !== null && <ActionCard action={action} actionArguments={ask.arguments} />}
      {hasLinks && (
        <div class="related">
          {files.map((file) => (
            <FileLink key={file} file={file} origin="root" root={paths.root} />
          ))}
          {url !== null && (
            <span>
              <Button
                kind="link"
                title="Open beside this page"
                onClick={() => controller.send('openAskUrl', {})}
              >
                {url}
              </Button>{' '}
              <Button
                kind="quiet"
                icon="link-external"
                title="Use for sites that require sign-in or do not load in the editor"
                onClick={() => controller.send('openLink', { target: url, origin: 'elsewhere' })}
              >
                Open in Browser
              </Button>
            </span>
          )}
        </div>
      )}
    </Section>
  );
}
