import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { Catalog } from '../../src/definition/catalog.ts';
import { toToolSchema } from '../../src/mcp/tool-schema.ts';
import { rejectLocalResult } from '../../src/protocol/filters.ts';
import { getDescriptor, listMethods } from '../../src/protocol/methods.ts';
import { createHandlers } from '../../src/runner/handlers/index.ts';
import { MemberAccess } from '../../src/runner/team-server/access-control.ts';

const PROJECT = { id: 'project-id', label: 'acme/api', remotes: [] };
const roles = new Map([
  ['admin@example.com', 'admin'],
  ['member@example.com', 'member'],
]);
const catalog = new Catalog([PROJECT], [], [], {
  roles: new Map([[PROJECT.id, roles]]),
  creators: new Map(),
  hasMail: false,
});

const authorizeRequest = (member, method, params) =>
  new MemberAccess(catalog, `${member}@example.com`).authorizeRequest({ client: {} }, method, params);

describe('method registry', () => {
  const handlers = createHandlers({});
  const apiPage = readFileSync('docs/api.md', 'utf8');

  it('declares every method that has a handler', () =>
    assert.deepEqual(Object.keys(handlers).toSorted(), listMethods().toSorted()));

  it('has no two MCP tools with the same name', () => {
    const names = listMethods().flatMap((method) => getDescriptor(method).tool?.().name ?? []);
    assert.deepEqual(names, [...new Set(names)]);
  });

  for (const method of listMethods()) {
    const { description, filter, team, routing, tool } = getDescriptor(method);

    describe(method, () => {
      it('has a handler, a filter and documentation', () => {
        assert.equal(typeof handlers[method], 'function');
        assert.equal(typeof filter, 'function');
        assert.match(description, /^[A-Z][^|\n]+\.$/);
        assert.ok(apiPage.includes(`| \`${method}\` | ${description} |`), 'Run `npm run reference`.');
      });

      if (tool)
        it('has MCP schemas that can be published', () => {
          for (const direction of ['input', 'output'])
            assert.equal(toToolSchema(tool()[direction], direction).toJSONSchema().type, 'object');
        });

      if (team === 'local-only') {
        it('is refused by a team server, even for an admin', () =>
          assert.rejects(authorizeRequest('admin', method, { scope: PROJECT.id }), {
            code: 'forbidden',
            message: `Method ${method} is not available on a team server.`,
          }));

        it('is not forwarded to a team server', () =>
          assert.ok(['local', 'local-project', 'custom'].includes(routing)));
        return;
      }

      it('has a filter for members', () => assert.notEqual(filter, rejectLocalResult));

      if (team.scope === 'project')
        it(`requires the ${team.right} right in the project`, async () => {
          const params = { scope: PROJECT.label, cwd: '/checkout' };
          assert.deepEqual(await authorizeRequest('admin', method, params), { scope: PROJECT.id });
          await assert.rejects(authorizeRequest('outsider', method, params), { code: 'not-found' });
          const memberRequest = authorizeRequest('member', method, params);
          if (team.right === 'admin') await assert.rejects(memberRequest, { code: 'forbidden' });
          else await memberRequest;
        });
    });
  }
});
