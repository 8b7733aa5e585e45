import path from 'node:path';
import { addTrigger as addTriggerToText, setFrontMatterKey } from '../../../definition/editing/index.ts';
import type { Command } from '../../app.ts';
import { editFile, getDocument } from '../../common/documents.ts';
import { formatAutomationTitle, quoteTitle } from '../../../presentation/format.ts';
import { parseAutomationText } from '../../common/parse-automation-text.ts';
import { resolveAutomation } from '../../prompts/automation.ts';
import { pickValue } from '../../prompts/quick-input.ts';
import { buildKindChoices, promptForKindKeys } from '../../prompts/step-kind.ts';
import { promptForTriggers } from '../../prompts/trigger.ts';

export const addTrigger: Command = async (app, target) => {
  const { title, file, repository } = await resolveAutomation(app, target, 'addTrigger', 'Add Trigger');
  const location = { directory: path.dirname(file), repository };
  const drafts = await promptForTriggers(
    app,
    `Add a Trigger to ${quoteTitle(formatAutomationTitle({ title }))}`,
    location,
    file,
  );
  await editFile(file, (text) =>
    drafts.reduce((editedText, draft) => addTriggerToText(editedText, draft), text),
  );
};

export const switchKind: Command = async (app, target) => {
  const automation = await resolveAutomation(app, target, 'switchKind', 'Switch Kind');
  const heading = `Switch the Kind of ${quoteTitle(formatAutomationTitle(automation))}`;
  const by = await pickValue(
    heading,
    'Select the new step kind',
    buildKindChoices().filter(({ value }) => value !== automation.by),
  );
  // Keys of other kinds stay in the file, so switching back does not prompt for them again.
  const switchedText = setFrontMatterKey((await getDocument(automation.file)).getText(), 'by', by);
  const keys = parseAutomationText(switchedText).definition ? {} : await promptForKindKeys(heading, by);
  await editFile(automation.file, (text) =>
    Object.entries({ by, ...keys }).reduce(
      (editedText, [key, value]) => setFrontMatterKey(editedText, key, value),
      text,
    ),
  );
};
