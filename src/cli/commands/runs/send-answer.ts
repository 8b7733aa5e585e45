import { statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import type { AppError } from '../../../core/errors.ts';
import type { FieldValues } from '../../../definition/types.ts';
import type { AnswerReply } from '../../../protocol/views.ts';
import type { CliContext } from '../../context.ts';
import { attachAdvice, formatMissingValueAdvice, toAppError } from '../../errors.ts';
import { readResponse, saveUnsentResponse } from '../../input/response.ts';
import { collectParagraphs, collectValues } from '../../options.ts';
import { formatRunHints, formatRunLine } from '../../output/runs.ts';

export interface AnswerOptions {
  message?: string;
  file?: string;
  field?: FieldValues;
  to?: string;
}

/** Adds `-m` and `-F`. `label` names the text in the help, as in "the note". */
export const addTextOptions = (command: Command, label: string): Command =>
  command
    .option('-m, --message <text>', `${label}; repeat for multiple paragraphs`, collectParagraphs)
    .addOption(
      new Option('-F, --file <file>', `read ${label} from a file, or stdin for -`).conflicts('message'),
    );

export const createFieldOption = (): Option =>
  new Option('--field <name=value>', 'set a result field; repeat for multiple values').argParser(
    collectValues,
  );

export const createDestinationOption = (): Option =>
  new Option('--to <destination>', "the destination's label or step, if the review has destinations");

/**
 * Saves `text` if necessary and appends its location to the error message, so that a failed request never loses it.
 */
function preserveResponseText(
  cli: CliContext,
  appError: AppError,
  text: string,
  { file }: AnswerOptions,
): AppError {
  const { code, message } = appError;
  const isUsageError = code === 'invalid' || code === 'not-found';
  // After a usage error the user edits the command line, which still contains `-m`.
  if (text === '' || (isUsageError && file === undefined)) return appError;
  const isOnDisk = file !== undefined && file !== '-' && statSync(file, { throwIfNoEntry: false })?.isFile();
  const locationMessage = isOnDisk ? `Your text is saved in ${file}` : saveUnsentResponse(cli.home, text);
  return Object.assign(appError, { message: `${message}\n${locationMessage}` });
}

function formatAnswerResult({ run, started }: AnswerReply): string[] {
  if (run.state === 'waiting')
    return [formatRunLine(run), 'Answer recorded. Waiting for the remaining approvals.'];
  if (run.state === 'rejected') return [formatRunLine(run), 'The chain is closed.'];
  const next = started.filter(({ state }) => state !== 'not-selected');
  if (started.length === 0) return [formatRunLine(run), 'No next step.'];
  return [
    formatRunLine(run),
    '',
    'Next:',
    ...started.map(formatRunLine),
    ...next.slice(0, 1).flatMap(formatRunHints),
  ];
}

/** Reads the text from `-m` or `-F`, passes it to `send`, and prints the runs that started. */
export async function sendAnswer(
  cli: CliContext,
  id: string,
  options: AnswerOptions,
  send: (text: string) => Promise<AnswerReply>,
): Promise<void> {
  const text = options.file === undefined ? (options.message ?? '') : await readResponse(options.file);
  const result = await send(text).catch((error: unknown) => {
    const appError = preserveResponseText(cli, toAppError(error), text, options);
    if (appError.code !== 'invalid' || id === '') throw appError;
    const advice = formatMissingValueAdvice(appError, '--field', options.field);
    throw attachAdvice(appError, advice ?? `See the accepted answers: yourturn show ${id}`);
  });
  await cli.print(result, () => formatAnswerResult(result));
}
