import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import path from 'node:path';
import { REPOSITORY_ROOT } from '../support/editor-vsix.ts';
import { createTestEnvironment } from '../support/test-environment.ts';

describe('example automations', () => {
  let testEnv, repo;
  beforeEach(() => {
    testEnv = createTestEnvironment();
    repo = testEnv.createRepository('examples');
    cpSync(path.join(REPOSITORY_ROOT, 'examples'), repo.path, { recursive: true });
  });
  afterEach(() => testEnv.close());

  const startPlanRun = () => testEnv.runCliJson(repo, 'run', 'plan-release', '--input', 'version=1.4.0');
  const submitRun = async (run, ...fields) =>
    (await testEnv.runCliJson(repo, 'submit', run.id, ...fields.flatMap((field) => ['--field', field])))
      .started;

  it('pass `yourturn check` without a warning', async () => {
    assert.deepEqual(await testEnv.runCliJson(repo, 'check'), []);
  });

  it('run the release chain from the plan to the announcement', async () => {
    const [notes, ...otherRuns] = await submitRun(await startPlanRun());
    assert.deepEqual([notes.title, otherRuns], ['Write the notes for 1.4.0', []]);

    const [tag] = await submitRun(notes, 'headline=Exports are faster');
    assert.match(tag.instructions, /git tag v1\.4\.0/);
    assert.doesNotMatch(tag.instructions, /Withdraw/);

    const [announce] = await submitRun(tag, 'commit=abc1234');
    assert.match(announce.instructions, /is out\.\*\* Exports are faster[^]*abc1234.* low risk/);
    assert.deepEqual(await submitRun(announce), []);
  });

  it('start a rehearsal when the plan has a migration', async () => {
    const started = await submitRun(await startPlanRun(), 'migrations=true');
    assert.deepEqual(
      new Set(started.map((run) => run.automation)),
      new Set(['rehearse-migration', 'write-notes']),
    );
  });
});
