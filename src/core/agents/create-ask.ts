import { createHash } from 'node:crypto';
import type { AutomationFile } from '../../definition/catalog.ts';
import { LIMITS } from '../../definition/limits.ts';
import { parseAutomation } from '../../definition/parsing/parse-automation.ts';
import type { Json } from '../../definition/types.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import { ASKS_SCOPE, type Ask, type Run } from '../run.ts';
import { buildRun, createChain, getRunLimitReason, startRun } from '../runs/start-run.ts';
import { checkSize } from '../runs/validation.ts';

const MAX_TITLE_LENGTH = 100;

export interface CreateAskCommand {
  ask: Ask;
  /** Field declarations, in the format of an automation file's `fields`. */
  fields?: Json;
  repository: string | null;
  checkout: string | null;
}

/** Builds a synthetic automation with the regular parser, so that an ask is validated and answered like any step. */
function buildAskAutomation({ ask, fields }: CreateAskCommand): AutomationFile {
  const frontMatter =
    ask.kind === 'approval' ? { by: 'reviewer', 'send-back': false } : { by: 'person', fields };
  const text = `---\n${JSON.stringify(frontMatter)}\n---\n`;
  const parsed = parseAutomation({
    name: 'ask',
    personal: true,
    text,
    read: () => ({ problem: 'does not exist' }),
  });
  if (!parsed.definition)
    throw new AppError(
      'invalid',
      `Invalid fields. ${parsed.diagnostics.map(({ message }) => message).join(' ')}`,
    );
  const { fields: declaredFields } = parsed.definition;
  if (ask.buttons.length > 0 && declaredFields.some(({ name }) => name === 'answer'))
    throw new AppError('invalid', 'The field name "answer" is reserved when the ask has buttons.');
  const answerField = {
    name: 'answer',
    type: 'choice' as const,
    label: 'Answer',
    required: false,
    options: ask.buttons,
  };
  const definition = {
    ...parsed.definition,
    deadline: undefined,
    fields: ask.buttons.length > 0 ? [...declaredFields, answerField] : declaredFields,
  };
  const version = createHash('sha256')
    .update(`ask ${JSON.stringify(definition)}`)
    .digest('hex')
    .slice(0, 32);
  return {
    ...parsed,
    definition,
    name: 'ask',
    scope: ASKS_SCOPE,
    checkout: null,
    path: '',
    text,
    named: {},
    version,
  };
}

function getAskTitle({ action, text }: Ask): string {
  const firstLine =
    (action === null ? text : `Approve: ${action}`)
      .trim()
      .replace(/^#+\s*/, '')
      .split('\n', 1)[0]
      ?.trim() ?? '';
  return firstLine.length > MAX_TITLE_LENGTH ? `${firstLine.slice(0, MAX_TITLE_LENGTH - 1)}…` : firstLine;
}

/** Creates an ask as its own chain, so that it outlives the caller. */
export function createAsk(work: UnitOfWork, command: CreateAskCommand): Run {
  const { ask, repository, checkout } = command;
  checkSize('The ask', JSON.stringify(command), LIMITS.responseBytes);
  if ((ask.action ?? ask.text).trim() === '')
    throw new AppError('invalid', 'The text or action of an ask must not be empty.');
  const entry = buildAskAutomation(command);
  if (work.countOpenRuns(entry) >= LIMITS.openRuns) throw new AppError('conflict', getRunLimitReason(entry));
  const run = {
    ...buildRun(work, { step: { scope: ASKS_SCOPE, name: entry.name, repository }, entry, checkout }),
    ask,
  };
  createChain(work, run, entry, null, []);
  startRun(work, run, entry, { actor: null, detail: `Asked by ${ask.asker ?? 'a program'}` });
  work.updateRun(run, { title: getAskTitle(ask) });

  const askingRun = ask.run === null ? undefined : work.findRun(ask.run);
  if (askingRun?.agent) {
    const { asks, unheard } = askingRun.agent;
    work.updateRun(askingRun, {
      agent: { ...askingRun.agent, asks: [...asks, run.id], unheard: [...unheard, run.id] },
    });
    work.appendTimelineEntry(askingRun, 'asked', null, run.title);
  }
  return run;
}

export const ASK_DEFAULTS = {
  action: null,
  arguments: null,
  buttons: [],
  takesText: true,
  files: [],
  url: null,
  asker: null,
  run: null,
  task: null,
};
