import type { TrustRequest } from '../../protocol/views.ts';
import { applyStyle, escapeControlCharacters, toSingleLine } from './text.ts';

const indentLines = (text: string): string[] =>
  escapeControlCharacters(text)
    .trimEnd()
    .split('\n')
    .map((line) => `  ${line}`);

const styleDiffLine = (line: string): string =>
  line.startsWith('  +')
    ? applyStyle('green', line)
    : line.startsWith('  -')
      ? applyStyle('red', line)
      : line;

/** Formats what a version will run and send, and its diff from the last allowed version. */
export function formatTrustRequest({
  automation,
  execution,
  agent,
  sends,
  files,
  isUpdate,
  changes,
}: TrustRequest): string[] {
  const settings = [
    ...(execution?.run ? [execution.run] : []),
    ...(agent ? [`agent: ${agent.preset ?? 'the command above'}, changes: ${agent.changes}`] : []),
    ...(execution?.shell ? [`shell: ${execution.shell}`] : []),
    ...(execution?.cwd ? [`cwd: ${execution.cwd}`] : []),
    ...Object.entries(execution?.env ?? {}).map(([name, value]) => `env: ${name}=${value}`),
  ];
  const name = toSingleLine(automation);
  return [
    ...(settings.length > 0
      ? [applyStyle('bold', `${name} will run`), ...settings.flatMap(indentLines)]
      : []),
    ...(sends.length > 0 ? [applyStyle('bold', `${name} will send`), ...sends.flatMap(indentLines)] : []),
    ...(isUpdate ? changes : []).flatMap(({ path, patch }) => [
      applyStyle('bold', `Changed: ${toSingleLine(path)}`),
      ...indentLines(patch).map(styleDiffLine),
    ]),
    applyStyle(
      'dim',
      `This covers ${toSingleLine(files.join(', '))}, but not the code that these files call.`,
    ),
  ];
}
