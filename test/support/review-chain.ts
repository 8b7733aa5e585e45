import { buildStepFile } from './scenario.ts';

export const buildSuccessorStep = (title, trigger, extraFrontMatter = '') =>
  buildStepFile(`title: ${title}\n${extraFrontMatter}triggers:\n  - ${trigger}`);
const REVIEW_FRONT_MATTER = `by: reviewer
send-back: { to: draft, limit: 1 }
destinations: [{ label: Ship, to: publish }, { label: Shelve, to: archive }]
`;

/** A chain with a join, a failure handler, and a review that has a send-back limit and destinations. */
export const REVIEW_CHAIN = {
  draft: buildStepFile('title: Draft'),
  legal: buildSuccessorStep('Legal', 'finished: draft'),
  art: buildSuccessorStep('Artwork', 'finished: draft'),
  mend: buildSuccessorStep('Mend', 'failed: art'),
  review: buildSuccessorStep('Sign off', 'finished-all: [legal, art]', REVIEW_FRONT_MATTER),
  publish: buildSuccessorStep('Publish', 'finished: review'),
  archive: buildSuccessorStep('Archive', 'finished: review'),
};

/** Returns the repository files for `automations`, which are keyed by name. */
export const toAutomationFiles = (automations: Record<string, string>) =>
  Object.fromEntries(Object.entries(automations).map(([name, text]) => [`.automations/${name}.md`, text]));

export const findInboxRun = async (runner, automation: string) =>
  (await runner.call('runs/inbox', {})).find((run) => run.automation === automation);

export async function submitRuns(runner, ...automations: string[]): Promise<void> {
  for (const automation of automations)
    await runner.call('runs/submit', { id: (await findInboxRun(runner, automation)).id, response: 'Done' });
}
