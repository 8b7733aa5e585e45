import type { CodeLens } from 'vscode-languageserver';
import type { AutomationView } from '../protocol/views.ts';
import { type OpenDocument, createLineRange } from './document.ts';

export const RUN_COMMAND = 'yourturn.language.run';

/**
 * Without `hasExtension`, offers only commands that the server implements. Each command takes `uri` as its argument.
 */
export function getCodeLenses(
  { entry }: OpenDocument,
  uri: string,
  view: AutomationView | undefined,
  hasExtension: boolean,
): CodeLens[] {
  const isValid = entry.definition !== undefined;
  const openRunCount = view?.openRuns ?? 0;
  const lenses: [shown: boolean, title: string, command: string][] = [
    [isValid, 'Run Now', hasExtension ? 'yourturn.runNow' : RUN_COMMAND],
    [
      openRunCount > 0,
      `${openRunCount} ${entry.definition?.execution ? 'open' : 'waiting'}`,
      hasExtension ? 'yourturn.openWaiting' : '',
    ],
    [hasExtension && view?.unallowed === true, 'Allow', 'yourturn.allow'],
    [hasExtension, 'Show Chain', 'yourturn.showChain'],
    [hasExtension && isValid, 'Preview', 'yourturn.preview'],
  ];
  return lenses
    .filter(([isVisible]) => isVisible)
    .map(([, title, command]) => ({
      range: createLineRange(0, 0, 0),
      command: { title, command, arguments: [uri] },
    }));
}
