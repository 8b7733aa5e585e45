import assert from 'node:assert/strict';
import { checkAutomation } from '../../../src/definition/checks/check-automation.ts';
import { TEMPLATES } from '../../../src/definition/templates.ts';
import { buildCatalog, buildFileText, parseText, summarizeDiagnostics } from './support.ts';

const buildSuccessorFile = (name, extraYaml = '', body = '') =>
  buildFileText(`triggers: { finished: ${name} }\n${extraYaml}`, body);

const USER = 'developer@example.com';

const OTHER_AUTOMATIONS = {
  'cut-release': buildFileText('fields: [version]'),
  approve: buildSuccessorFile('cut-release', 'by: reviewer\nfields: [risk]'),
  script: buildFileText('by: command\nrun: make'),
  publish: buildSuccessorFile('step'),
};

function testDiagnostics(text, ...expected) {
  it(text.replaceAll('\n', ' ⏎ '), () => {
    const projects = { 'acme/api': { ...OTHER_AUTOMATIONS, step: text }, 'acme/web': { deploy: '' } };
    const catalog = buildCatalog(projects, { 'run.md': '{{ input.gone }}' });
    assert.deepEqual(
      summarizeDiagnostics(text, checkAutomation(catalog, catalog.findEntry('acme/api', 'step'), USER)),
      expected,
    );
  });
}

describe('cross-file checks', () => {
  testDiagnostics(buildSuccessorFile('Cut-Release'));
  testDiagnostics(buildSuccessorFile('cut-relase'), ['unknown-automation', 'cut-relase', 'cut-release']);
  testDiagnostics(buildSuccessorFile('cut-release.md'), [
    'unknown-automation',
    'cut-release.md',
    'cut-release',
  ]);
  testDiagnostics(buildSuccessorFile('deploy'), ['unknown-automation', 'deploy']);
  testDiagnostics(buildSuccessorFile('deploy, repository: acme/*'));
  testDiagnostics(buildSuccessorFile('deplyo, repository: acme/web'), [
    'unknown-automation',
    'deplyo',
    'deploy',
  ]);
  testDiagnostics(
    buildSuccessorFile(
      'deploy, repository: acme/wbe',
      '',
      '{{ previous.fields.any }} {{ steps.far.summary }}',
    ),
    ['warning unknown-repository', 'acme/wbe', 'acme/web'],
    ['warning unknown-step', 'far'],
  );
  testDiagnostics(
    buildSuccessorFile(
      'approve',
      '',
      '{{ previous.fields.version }} {{ previous.fields.risk }} {{ steps.approve.note }}',
    ),
  );
  testDiagnostics(buildSuccessorFile('approve', '', 'é {{ previous.fields.verison }}'), [
    'unknown-field',
    'verison',
    'version',
  ]);
  testDiagnostics(buildSuccessorFile('script', '', '{{ previous.fields.any }}'));
  testDiagnostics(buildSuccessorFile('approve', 'title: "{{ previous.sumary }}"'), [
    'unknown-member',
    'sumary',
    'summary',
  ]);
  testDiagnostics('{{ steps["cut-release"].fields.gone }}', ['unknown-field', 'gone']);
  testDiagnostics('{{ steps["cut-relese"].summary }}', ['unknown-step', 'cut-relese', 'cut-release']);
  testDiagnostics('{{ steps.Approve.note }}', ['unknown-step', 'Approve', 'approve']);
  testDiagnostics('{{ run.id }} {{ chain.inputs.a }}', ['unknown-member', 'inputs', 'input']);
  testDiagnostics('{{ steps.cut-release.summary }}', ['hyphenated-name', '.cut-release', '["cut-release"]']);
  testDiagnostics(buildFileText('skip-if: "steps.cut-release.note == null"'), [
    'hyphenated-name',
    '.cut-release',
    "['cut-release']",
  ]);
  testDiagnostics(
    buildFileText('inputs: [count]', '{{ input.count-1 }} {{ input.event.any }} {{ input.cuont }}'),
    ['unknown-input', 'cuont', 'count'],
  );
  testDiagnostics('{{ input.a | upper }} {{ .Values.a }} ${{ steps.a.outputs }}', [
    'invalid-expression',
    'input.a | upper',
  ]);
  testDiagnostics(buildFileText('instructions: run.md'), ['unknown-input', 'run.md']);
  testDiagnostics(buildSuccessorFile('approve', 'send-back: cut-release'));
  testDiagnostics(buildSuccessorFile('approve', 'send-back: approve'), ['invalid-send-back', 'approve']);
  testDiagnostics(buildSuccessorFile('approve', 'send-back: publish'), ['invalid-send-back', 'publish']);
  testDiagnostics(buildFileText('by: reviewer\ndestinations: [publish, script]'), [
    'invalid-destination',
    'script',
  ]);
  testDiagnostics(buildFileText('triggers: { finished-all: [approve, cut-release] }'));
  testDiagnostics(buildFileText('triggers: { finished-all: [approve, script] }'), [
    'disjoint-join',
    'script',
  ]);
  testDiagnostics(buildSuccessorFile('step', 'by: command\nrun: make'), ['warning unattended-loop', 'step']);
  testDiagnostics(buildSuccessorFile('publish', 'by: command\nrun: make'));
  testDiagnostics(buildFileText('by: reviewer\napprovals: 2'), ['warning needs-others', '2']);
  testDiagnostics(buildFileText('by: reviewer\nself-approval: false'), ['warning needs-others', 'false']);
  testDiagnostics(buildFileText('assignees: lead@example.com'), ['warning needs-others', 'lead@example.com']);
  testDiagnostics(buildFileText('assignees: [lead@example.com, Developer@example.com]'));

  for (const action of ['proceed', 'send-back', 'reject']) {
    it(`warns that deadline action ${action} is ignored in a review with destinations`, () => {
      const text = buildFileText(`by: reviewer\ndestinations: [a, b]\ndeadline: { then: ${action} }`);
      assert.deepEqual(summarizeDiagnostics(text, parseText(text).diagnostics), [
        ['warning ignored-key', 'deadline'],
      ]);
    });
  }

  it('reports duplicate-name on the second of two files whose names differ only in case', () => {
    const catalog = buildCatalog({ api: { build: '', Build: '' } });
    const codes = catalog
      .listActiveEntries()
      .map((entry) => checkAutomation(catalog, entry, USER).map(({ code }) => code));
    assert.deepEqual(codes, [[], ['duplicate-name']]);
  });

  for (const { name, text } of TEMPLATES) {
    it(`reports no diagnostics for template ${name}`, () => {
      const catalog = buildCatalog({ api: { [name]: text } });
      assert.deepEqual(checkAutomation(catalog, catalog.listActiveEntries()[0], USER), []);
    });
  }
});
