import assert from 'node:assert/strict';
import { isAppError } from '../../../src/core/errors.ts';
import { sendBackRun } from '../../../src/core/reviews/send-back.ts';
import { rerunStep } from '../../../src/core/runs/rerun-step.ts';
import { getRunCapabilities } from '../../../src/core/runs/run-capabilities.ts';
import { stopRun } from '../../../src/core/runs/stop-run.ts';
import { handOverRun } from '../../../src/core/team/hand-over-run.ts';
import { canRead } from '../../../src/core/team/permissions.ts';
import { InMemoryEngine, buildActor, buildFile, buildSuccessorFile } from './in-memory-engine.ts';

const toEmail = (role) => `${role}@example.com`;
const actAs = (role) => ({ actor: buildActor(toEmail(role)) });
const USER_NAMES = ['admin', 'creator', 'named', 'dev', 'stranger'];

function createTeamEngine(files, { api: apiMembers = ['dev'], hasMail = false } = {}) {
  const buildRoleMap = (names) =>
    new Map(names.map((name) => [toEmail(name), name === 'admin' ? 'admin' : 'member']));
  const roles = new Map([
    ['app', buildRoleMap(USER_NAMES.slice(0, -1))],
    ['api', buildRoleMap(apiMembers)],
  ]);
  return new InMemoryEngine(files, { roles, creators: new Map([['app/it', toEmail('creator')]]), hasMail });
}

/** Lists the users for whom `action` succeeds. Each user acts on a separate run. */
const listPermittedUsers = (frontMatter, action) =>
  USER_NAMES.filter((role) => {
    const engine = createTeamEngine({ it: buildFile(frontMatter) });
    engine.startRun('it');
    try {
      return action(engine, actAs(role));
    } catch (error) {
      if (!isAppError(error) || error.code !== 'forbidden') throw error;
      return false;
    }
  });

describe('team permissions', () => {
  const ASSIGNEES_YAML = `assignees: ${toEmail('Named')}`;
  for (const [title, frontMatter, action, expected] of [
    [
      'lets any member submit an unassigned person step',
      '',
      (engine, actorOptions) => engine.submitRun('it', '', actorOptions),
      ['admin', 'creator', 'named', 'dev'],
    ],
    [
      'lets only assignees submit an assigned step',
      ASSIGNEES_YAML,
      (engine, actorOptions) => engine.submitRun('it', '', actorOptions),
      ['named'],
    ],
    [
      'lets only assignees answer a review, excluding admins',
      `by: reviewer\n${ASSIGNEES_YAML}`,
      (engine, actorOptions) => engine.approveRun('it', actorOptions),
      ['named'],
    ],
    [
      'lets admins answer when all assignees have left',
      `by: reviewer\nassignees: ${toEmail('stranger')}`,
      (engine, actorOptions) => engine.approveRun('it', actorOptions),
      ['admin'],
    ],
    [
      'lets only the creator and admins stop a run',
      ASSIGNEES_YAML,
      (engine, actorOptions) => engine.executeOnRun('it', stopRun, actorOptions),
      ['admin', 'creator'],
    ],
    [
      'lets only the creator and admins rerun an answered run',
      '',
      (engine, actorOptions) => (engine.submitRun('it'), engine.executeOnRun('it', rerunStep, actorOptions)),
      ['admin', 'creator'],
    ],
    [
      'does not let an admin take a review by hand-over',
      `by: reviewer\n${ASSIGNEES_YAML}`,
      (engine, actorOptions) =>
        engine.executeOnRun('it', handOverRun, { ...actorOptions, to: toEmail('admin') }),
      ['named'],
    ],
    [
      'offers an action only to permitted users',
      ASSIGNEES_YAML,
      (engine, actorOptions) =>
        engine.executeOnRun('it', getRunCapabilities, actorOptions).actions.includes('stop'),
      ['admin', 'creator'],
    ],
  ]) {
    it(title, () => assert.deepEqual(listPermittedUsers(frontMatter, action), expected));
  }

  it('does not start a chain that has a review without assignees', () => {
    const engine = createTeamEngine({ first: buildFile(), it: buildSuccessorFile('first', 'by: reviewer') });
    engine.assertAppError(() => engine.startRun('first'), 'invalid', /"it" has no assignees/);
  });

  it('records a claim and a hand-over, emails the recipient and lets them answer', () => {
    const engine = createTeamEngine(
      { it: buildFile(`assignees: [${toEmail('named')}, ${toEmail('creator')}]`) },
      { hasMail: true },
    );
    engine.startRun('it');
    engine.executeOnRun('it', handOverRun, { ...actAs('named'), to: toEmail('named') });
    engine.assertAppError(
      () => engine.executeOnRun('it', handOverRun, { ...actAs('creator'), to: toEmail('creator') }),
      'conflict',
      /has claimed/,
    );
    engine.assertAppError(
      () => engine.executeOnRun('it', handOverRun, { ...actAs('named'), to: toEmail('stranger') }),
      'invalid',
      /not a member/,
    );
    engine.executeOnRun('it', handOverRun, { ...actAs('named'), to: toEmail('dev') });
    engine.submitRun('it', '', actAs('dev'));
    assert.deepEqual(
      engine.timeline.map(({ event }) => event),
      ['started', 'claimed', 'handed over', 'done'],
    );
    assert.deepEqual(
      engine.getLatestRun('it').deliveries.map((id) => engine.getRecord('delivery', id).target),
      ['named', 'creator', 'dev'].map(toEmail),
    );
  });

  it('treats a pushed version as allowed', () => {
    assert.equal(
      createTeamEngine({ it: buildFile('by: command\nrun: make') }).startRun('it').state,
      'queued',
    );
  });
});

describe('cross-project triggers', () => {
  const startCrossProjectChain = (apiMembers) => {
    const engine = createTeamEngine(
      {
        it: buildFile(),
        'api/next': buildSuccessorFile(
          'it',
          `    repository: acme/app\nby: reviewer\nassignees: ${toEmail('dev')}`,
        ),
      },
      { api: apiMembers },
    );
    engine.startRun('it');
    engine.submitRun('it', 'Confidential');
    return engine;
  };

  it('starts no run in a project with a member who cannot read the source project', () =>
    assert.deepEqual(startCrossProjectChain(['dev', 'stranger']).getRunStates(), ['it done']));

  it('starts the run when all members have access, and hides it from a later member without access', () => {
    const engine = startCrossProjectChain(['dev']);
    engine.team.roles.get('api').set(toEmail('stranger'), 'member');
    assert.deepEqual(
      ['dev', 'stranger'].map((role) => canRead(engine.catalog, engine.getLatestRun('next'), toEmail(role))),
      [true, false],
    );
  });

  it('rejects a send-back to a project with more readers', () => {
    const engine = startCrossProjectChain(['dev']);
    engine.assertAppError(
      () => engine.executeOnRun('next', sendBackRun, { note: 'Also confidential' }),
      'invalid',
      /no earlier step/,
    );
  });
});
