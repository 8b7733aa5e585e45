import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { waitUntil } from '../support/test-environment.ts';
import { checkAccessibilityAndLayout } from './support/accessibility.ts';
import {
  FIELDS_FRONT_MATTER,
  PIXEL_PNG_BASE64,
  formatCodeBlock,
  useRunPage,
  waitForResponseValue,
} from './support/run-page.ts';

const RUNBOOKS_DIRECTORY = path.resolve(import.meta.dirname, '../fixtures/runbooks');

const SAMPLE_INSTRUCTIONS = `Ship **{{ input.context }}** as <version> for {{ input.event.owner }}. <!-- Ask in the channel -->

> [!WARNING]
> The freeze starts at noon.[^1]

## Prepare
- [x] Read [the notes](../notes.md)
- [ ] Tag it

<!-- The tag must be signed. -->
## Build
${formatCodeBlock('# Once\nexport NAME="app" && echo $NAME')}

${formatCodeBlock('echo {{ input.context }}')}

${formatCodeBlock('{ "replicas": 2, "name": "app", "on": true }', 'json')}

## Check
| Stage | Owner |
|---|---|
| \`staging\` | Operations |

## Announce
<details><summary>Wording</summary>Short.</details>

[^1]: In UTC.`;

describe('run page: content', function () {
  const fixture = useRunPage(this);
  const { ui, startRun, startAndOpenRun, getDraft } = fixture;

  it('renders a table and a numbered list, and copies each code block verbatim', async () => {
    const commands = [1, 2, 3, 4, 5].map((step) => `echo "<${step}> & $HOME" \\\n  | cat`);
    const steps = commands.map(
      (command, index) => `${index + 1}. Step\n\n${formatCodeBlock(command).replace(/^/gm, '   ')}`,
    );
    const { view, page } = await startAndOpenRun(
      `| Name | Value |\n|---|---|\n| a | 1 |\n\n${steps.join('\n\n')}`,
    );
    assert.deepEqual(await page.getByRole('columnheader').allInnerTexts(), ['Name', 'Value']);
    assert.equal(await page.locator('.instructions ol').count(), 1);
    for (const [index, command] of commands.entries()) {
      await page.locator('.instructions ol > li').nth(index).getByRole('button', { name: 'Copy' }).click();
      assert.deepEqual(await view.waitForCall('copyText'), [command]);
    }
  });

  it('renders 200 KB of input in full as plain text, with Submit in the viewport', async () => {
    const context = `<button>Pay</button>\n${'a line of the log\n'.repeat(12_000)}the end`;
    const { view, page } = await startAndOpenRun('Release <version>.', { context });
    await page.getByText('Release <version>.').waitFor();
    assert.ok((await page.getByRole('group', { name: 'Context' }).textContent()) === context);
    assert.equal(await view.getButton('Pay').count(), 0);
    assert.ok(
      await view
        .getButton('Submit')
        .evaluate((element) => element.getBoundingClientRect().bottom <= innerHeight),
    );
  });

  it('sanitizes HTML and loads a remote image only on click', async () => {
    const requests = [];
    const server = createServer((request, reply) => {
      requests.push(request.url);
      reply.setHeader('content-type', 'image/png').end(Buffer.from(PIXEL_PNG_BASE64, 'base64'));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const origin = `http://127.0.0.1:${server.address().port}`;
    try {
      fixture.repo.write('pixel.png', Buffer.from(PIXEL_PNG_BASE64, 'base64'));
      const { page } = await startAndOpenRun(
        [
          '<script>document.body.dataset.ran = 1</script>',
          `<img src="${origin}/tag" srcset="${origin}/set" onerror="document.body.dataset.ran = 1">`,
          `<form action="${origin}/form"><button>Send</button></form><iframe src="${origin}/frame"></iframe>`,
          `<link rel="stylesheet" href="${origin}/css"><div style="background: url(${origin}/style)">x</div>`,
          `![Chart](${origin}/chart) ![Local](../pixel.png) [Quit](command:workbench.action.quit)`,
        ].join('\n\n'),
      );
      await waitUntil(() => page.getByAltText('Local').evaluate((image) => image.naturalWidth === 1));
      assert.equal(
        await page.locator('.instructions :is(script, form, iframe, link, [style], [href^=command])').count(),
        0,
      );
      assert.equal(await page.locator('body').getAttribute('data-ran'), null);
      assert.deepEqual(requests, []);
      await page.getByRole('button', { name: 'Chart: load from' }).click();
      await page.getByAltText('Chart').waitFor();
      assert.deepEqual(requests, ['/chart']);
    } finally {
      server.close();
    }
  });

  it('runs a code block and offers its output, unless a value is shell-unsafe', async () => {
    const instructions = `${formatCodeBlock('echo hello')}\n\n${formatCodeBlock('echo {{ input.context }}')}`;
    const { view, page } = await startAndOpenRun(instructions, { context: 'a; b' });
    await page.getByText('Copy only: input.context contains shell metacharacters').waitFor();
    view.platform.runBlock = (command) => ({ status: 'Finished.', markdown: `Ran ${command}` });
    await view.getButton('Run in Terminal').click();
    await view.getButton('Add Output to Response').click();
    await waitForResponseValue(view, 'Ran echo hello\n\n');
  });

  it('reports a file link that leaves the repository', async () => {
    ui.testEnv.getDirectory('.').write('outside.md', 'x');
    const { view, page } = await startAndOpenRun('[Outside](../../outside.md)');
    await page.getByRole('link', { name: 'Outside' }).click();
    await view.waitForAlert('is outside the repository');
  });

  for (const [file, heading] of [
    ['release-checklist.md', 'Follow-up Work'],
    ['maintainer-onboarding.md', 'Onboarding Tasks'],
    ['release-process.md', 'Publish (day 4)'],
  ]) {
    it(`renders ${file} with an outline`, async () => {
      // An outline needs four headings, and the shortest runbook has three.
      const runbook = `${readFileSync(path.join(RUNBOOKS_DIRECTORY, file), 'utf8')}\n### Contacts\n`;
      fixture.repo.write(`docs/${file}`, runbook);
      const { view, page } = await startAndOpenRun('', { frontMatter: `instructions: docs/${file}` });
      await page.getByRole('navigation', { name: 'Outline' }).getByRole('button', { name: heading }).click();
      assert.equal(await page.locator(':focus').innerText(), heading);
      assert.doesNotMatch(await page.locator('.instructions').innerText(), /<!--|\[\^|\]\[|\| ---|labels: /);
      await view.saveScreenshot(file);
    });
  }

  it('navigates a long document by anchor and outline, and keeps its checked tasks', async () => {
    const buildSection = (index) => `## Part ${index}\n\n${'Text. '.repeat(150)}\n\n- [ ] Task ${index}`;
    const sections = Array.from({ length: 200 }, (_, index) => buildSection(index));
    const run = await startRun(['[Last](#part-199)', ...sections].join('\n\n'));
    await fixture.runner.call('drafts/save', {
      id: run.id,
      draft: { response: '', fields: {}, ticks: ['task-199'] },
    });
    const { page } = await ui.openRun(fixture.repo, run.id);
    await page.getByRole('checkbox', { name: 'Task 0', exact: true }).check();
    await page.getByText('2 of 200 tasks').waitFor();
    await waitUntil(async () => assert.deepEqual((await getDraft(run)).ticks, ['task-0', 'task-199']));
    const isInView = (name) =>
      page.getByRole('heading', { name }).evaluate((heading) => {
        const { top } = heading.getBoundingClientRect();
        return top >= 0 && top < innerHeight;
      });
    await page.getByRole('link', { name: 'Last' }).click();
    await waitUntil(() => isInView('Part 199'));
    assert.ok(await page.getByRole('checkbox', { name: 'Task 199' }).isChecked());
    await page.getByRole('navigation').getByRole('button', { name: 'Part 100' }).click();
    await waitUntil(() => isInView('Part 100'));
  });

  it('has no serious accessibility violations in any theme, and fits a 400 px viewport', async () => {
    const { view, page } = await startAndOpenRun(SAMPLE_INSTRUCTIONS, {
      frontMatter: FIELDS_FRONT_MATTER,
      context: 'the spring release',
    });
    await view.getButton('Answer').click();
    await page.getByLabel('Connector ID').and(page.locator(':focus')).waitFor();
    await view.getButton('Submit').click();
    await page.getByText('Day is required').waitFor();
    await checkAccessibilityAndLayout(view, 'run page');
  });
});
