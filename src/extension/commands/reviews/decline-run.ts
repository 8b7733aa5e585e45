import type { RunPage } from '../../../protocol/views.ts';
import type { Command } from '../../app.ts';
import { joinWithDot, quoteTitle } from '../../../presentation/format.ts';
import { confirmAndReject, confirmAndSendBack } from '../../../ui/controllers/run/confirm-decline.ts';
import { pickValue, promptForText, showConfirmation } from '../../prompts/quick-input.ts';
import { resolveReview } from '../../prompts/run.ts';

export const rejectReview: Command = async (app, target) => {
  const { run, draft } = await resolveReview(app, target, 'Reject', true);
  const title = `Reject ${quoteTitle(run.title)}`;
  const note = await promptForText({
    title,
    prompt: 'Enter the reason for rejecting',
    value: draft?.response,
  });
  await confirmAndReject(app.runner, showConfirmation, run, note);
};

/** Does not prompt for fewer than two targets. With none, the runner selects the target or returns the reason. */
async function pickSendBackTarget(title: string, choices: RunPage['sendBack']): Promise<string | undefined> {
  if (!choices || choices.targets.length < 2) return choices?.targets[0]?.automation;
  const targets = choices.targets
    .toSorted((a, b) => Number(b.isDefault) - Number(a.isDefault))
    .map((target) => ({
      label: target.title,
      description: joinWithDot(target.automation, `Sent back ${target.count}/${choices.limit}`),
      value: target.automation,
    }));
  return pickValue(title, 'Select the step to send back to', targets);
}

export const sendBackRun: Command = async (app, target) => {
  const { run, draft, sendBack: choices } = await resolveReview(app, target, 'Send Back', true);
  const title = `Send Back ${quoteTitle(run.title)}`;
  const to = await pickSendBackTarget(title, choices);
  // Throws if the send-back limit is reached, before the user enters a note.
  await app.runner.call('runs/previewSendBack', { id: run.id, to });
  const note = await promptForText({
    title,
    prompt: 'Describe the required changes',
    value: draft?.response,
  });
  await confirmAndSendBack(app.runner, showConfirmation, run, note, to);
};
