import assert from 'node:assert/strict';
import { waitUntil } from '../../support/test-environment.ts';
import { type View, useUi } from './harness.ts';

export const PIXEL_PNG_BASE64 =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

export const FIELDS_FRONT_MATTER = `fields:
  connector: { label: Connector ID, pattern: "^conn-", description: From the provider's console. }
  notes: { label: Notes, type: multiline, required: false }
  replicas: { label: Replicas, type: number, min: 1, default: 2 }
  verified: { label: Verified, type: boolean }
  stage: { label: Stage, type: choice, options: [staging, production] }
  regions: { label: Regions, type: choice, multiple: true, options: [eu, us, ap] }
  team: { label: Team, type: choice, options: [a, b, c, d, e, f] }
  ticket: { label: Ticket, type: url }
  day: { label: Day, type: date }`;

export const formatCodeBlock = (code: string, language = 'sh') => `\`\`\`${language}\n${code}\n\`\`\``;

export const getResponseBox = ({ page }: View) => page.getByRole('textbox', { name: /^(Note|Response)\b/ });

export const waitForResponseValue = (view: View, text: string) =>
  waitUntil(async () => assert.equal(await getResponseBox(view).inputValue(), text));

interface StepOptions {
  name?: string;
  frontMatter?: string;
  context?: string;
}

/** Like `useUi`, and adds a repository in which each run has its own automation. */
export function useRunPage(suite: Mocha.Suite) {
  const ui = useUi(suite);
  let stepCount = 0;
  const fixture = {
    ui,
    repo: undefined,
    runner: undefined,
    startRun: (
      body: string,
      { name = `step-${++stepCount}`, frontMatter = '', context }: StepOptions = {},
    ) => {
      fixture.repo.write(`.automations/${name}.md`, `---\ntitle: Run ${name}.\n${frontMatter}\n---\n${body}`);
      return fixture.runner.call('runs/start', { cwd: fixture.repo.path, automation: name, context });
    },
    startAndOpenRun: async (body: string, options?: StepOptions) => {
      const run = await fixture.startRun(body, options);
      const view = await ui.openRun(fixture.repo, run.id);
      return { run, view, page: view.page };
    },
    getDraft: async ({ id }) => (await fixture.runner.call('runs/page', { id })).draft,
    waitForRunEnd: ({ id }) => fixture.runner.call('runs/wait', { id }),
  };
  before(() => {
    fixture.repo = ui.testEnv.createRepository('app', { files: { 'notes.md': 'one\ntwo\nthree\nfour\n' } });
    fixture.runner = ui.testEnv.connect(fixture.repo);
  });
  return fixture;
}
