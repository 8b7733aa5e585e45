import type { ApprovalOutcome } from '../../../core/run.ts';
import type { FieldValues } from '../../../definition/types.ts';
import type { Command } from '../../app.ts';
import { joinWithDot, quoteTitle } from '../../../presentation/format.ts';
import { promptForField } from '../../prompts/field.ts';
import { type Choice, pickValue, promptForText } from '../../prompts/quick-input.ts';
import { resolveReview } from '../../prompts/run.ts';

const APPROVAL_CHOICES: Choice<ApprovalOutcome>[] = [
  { label: 'Approve', description: 'continues the chain', value: 'approved' },
  { label: 'Approve, I fixed it', description: 'recorded as a correction', value: 'fixed' },
  { label: 'Skip', description: 'continues the chain, recorded as not checked', value: 'skipped' },
];

export const approveRun: Command = async (app, target) => {
  const { run, destinations, draft, fields: fieldDefinitions } = await resolveReview(app, target, 'Approve');
  // The user approves an ask's arguments, and only the run page shows them in full.
  if (run.ask) return app.pages.open(run.id);
  const title = `Approve ${quoteTitle(run.title)}`;
  const outcome = await pickValue(title, 'Select an outcome', APPROVAL_CHOICES);
  const destinationChoices = destinations.map(({ label, to, isPaused }) => ({
    label,
    description: joinWithDot(to, isPaused && 'paused'),
    value: to,
  }));
  const to =
    destinationChoices.length > 0
      ? await pickValue(title, 'Select a destination', destinationChoices)
      : undefined;
  const fields: FieldValues = {};
  for (const field of fieldDefinitions)
    fields[field.name] = await promptForField(title, {
      ...field,
      default: draft?.fields[field.name] ?? field.default,
    });
  const prompt = outcome === 'fixed' ? 'Describe your fix' : 'Note (optional)';
  const note = await promptForText({ title, prompt, value: draft?.response });
  const answer = { id: run.id, to, fields, note, ticks: draft?.ticks };
  if (outcome === 'skipped') await app.runner.call('runs/skip', answer);
  else await app.runner.call('runs/approve', { ...answer, fixed: outcome === 'fixed' });
};
