import { useMemo } from 'preact/hooks';
import type { RunResult } from '../../../core/run.ts';
import { STEP_TRAITS, type StepKind } from '../../../definition/step-kinds.ts';
import type { Field } from '../../../definition/types.ts';
import { formatMarkdownLink } from '../../../markdown/write.ts';
import type { PathOrigin } from '../../messages/run.ts';
import { Markdown, PlainText } from '../markdown/Markdown.tsx';
import { FileLink, PropertyList } from './common.tsx';
import { normalizeTerminalOutput } from './log-text.ts';

export const hasResultContent = ({ summary, fields, links, files, branch, note }: RunResult): boolean =>
  Boolean(summary || branch || note) || Object.keys(fields).length + links.length + files.length > 0;

interface ResultViewProps {
  result: RunResult;
  by: StepKind | undefined;
  origin: PathOrigin;
  fields?: Pick<Field, 'name' | 'label'>[];
}

/**
 * Shows a run's result. A command's summary is its output, so it is rendered as plain text: Markdown would drop line
 * breaks and punctuation.
 */
export function ResultView({ result, by, origin, fields }: ResultViewProps) {
  const { summary, links, files, branch, commit, note } = result;
  const isTerminalOutput = by !== undefined && STEP_TRAITS[by].hasTerminalOutput;
  const output = useMemo(
    () => (isTerminalOutput ? normalizeTerminalOutput(summary).trimEnd() : ''),
    [isTerminalOutput, summary],
  );
  const linkList = links.map(
    ({ title, url }) => `- ${formatMarkdownLink(title, `<${url.replace(/[<>\s]/g, encodeURIComponent)}>`)}`,
  );
  return (
    <>
      {output !== '' && (
        <div class="output">
          <PlainText text={output} />
        </div>
      )}
      {!isTerminalOutput && summary !== '' && <Markdown text={summary} origin={origin} />}
      <PropertyList values={result.fields} fields={fields} />
      <PropertyList
        values={{
          ...(branch && { Branch: commit ? `${branch} at ${commit.slice(0, 7)}` : branch }),
          ...(note && { Note: note }),
        }}
      />
      {links.length + files.length > 0 && (
        <dl class="facts produce">
          {links.length > 0 && (
            <div>
              <dt>Links</dt>
              <dd>
                <Markdown text={linkList.join('\n')} origin="elsewhere" />
              </dd>
            </div>
          )}
          {files.length > 0 && (
            <div>
              <dt>Files</dt>
              <dd>
                {files.map((file) => (
                  <div key={file}>
                    <FileLink file={file} origin={origin} />
                  </div>
                ))}
              </dd>
            </div>
          )}
        </dl>
      )}
    </>
  );
}
