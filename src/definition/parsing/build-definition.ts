import type { FrontMatter } from '../schema/automation.ts';
import type { ParseContext } from '../schema/parse-context.ts';
import { DEFAULT_REVIEW_DEADLINE, DEFAULT_SEND_BACK } from '../schema/reviews.ts';
import { STEP_TRAITS, isAgentStep, isCommandStep, isReviewStep } from '../step-kinds.ts';
import type { Definition } from '../types.ts';

const DEFAULT_TIMEOUT_MS = 3_600_000;

/** Reports keys that are valid individually but invalid in combination. */
export function checkKeyCombinations({ values, pairs }: FrontMatter, context: ParseContext): void {
  if (pairs.by && !pairs.run && isCommandStep(context)) {
    context.reportError(
      pairs.by.value,
      'missing-key',
      '"by: command" requires "run", for example run: npm test.',
    );
  }
  if (pairs.by && !pairs.run && !pairs.agent && isAgentStep(context)) {
    context.reportError(
      pairs.by.value,
      'missing-key',
      '"by: agent" requires "agent", for example agent: claude, or a program in "run".',
    );
  }
  if (pairs.run && pairs.agent)
    context.reportWarning(pairs.run.key, 'ignored-key', '"run" is ignored while "agent" is set.');
  const { approvals = 1, assignees = [], deadline } = values;
  if (pairs.approvals && assignees.length > 0 && approvals > assignees.length) {
    const message = `"approvals" is ${approvals}, but "assignees" lists only ${assignees.length}.`;
    context.reportError(pairs.approvals.value, 'invalid-value', message);
  }
  const destinationReason = 'A destination must be chosen by a person';
  if (values.destinations?.length && pairs['auto-answer'] && values['auto-answer']) {
    context.reportWarning(
      pairs['auto-answer'].key,
      'ignored-key',
      `${destinationReason}, so "auto-answer" is ignored.`,
    );
  }
  if (!pairs.deadline) return;
  if (values.destinations?.length && deadline && deadline.action !== 'wait') {
    context.reportWarning(
      pairs.deadline.key,
      'ignored-key',
      `${destinationReason}, so the deadline action is ignored and the run keeps waiting.`,
    );
  } else if (deadline?.action === 'send-back' && !(values['send-back'] ?? isReviewStep(context))) {
    context.reportWarning(
      pairs.deadline.key,
      'ignored-key',
      '"send-back" is disabled for this step, so the deadline action is ignored and the run keeps waiting.',
    );
  }
}

type ResolvedProperties = Pick<Definition, 'title' | 'by' | 'repository' | 'body' | 'bodyPath' | 'triggers'>;

export function buildDefinition(values: FrontMatter['values'], resolved: ResolvedProperties): Definition {
  const { by } = resolved;
  const definition: Definition = {
    ...resolved,
    inputs: values.inputs ?? [],
    fields: values.fields ?? [],
    overlap: values.overlap ?? 'keep',
    skipIf: values['skip-if'],
    notify: values.notify ?? [],
    owner: values.owner,
    assignees: values.assignees ?? [],
    approvals: values.approvals ?? 1,
    selfApproval: values['self-approval'] ?? true,
    deadline: values.deadline ?? (STEP_TRAITS[by].isReview ? DEFAULT_REVIEW_DEADLINE : undefined),
    remindMs: values.remind,
    sendBack: values['send-back'] ?? (STEP_TRAITS[by].isReview ? DEFAULT_SEND_BACK : undefined),
    destinations: values.destinations ?? [],
    autoAnswer: values['auto-answer'],
  };
  if (STEP_TRAITS[by].runsProcess) {
    const { shell, cwd, env = {}, timeout: timeoutMs = DEFAULT_TIMEOUT_MS, retries = 0 } = values;
    definition.execution = {
      run: values.agent ? undefined : values.run,
      shell,
      cwd,
      env,
      timeoutMs,
      retries,
    };
  }
  if (STEP_TRAITS[by].runsAgent) {
    const { agent: preset, model, changes = 'none', 'keep-going': keepGoing = true } = values;
    definition.agent = { preset, model, changes, keepGoing };
  }
  return definition;
}
