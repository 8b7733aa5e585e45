import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import path from 'node:path';
import { connectRawSocket, encodeFrame } from '../support/raw-socket.ts';
import { createProject, getAutomationPath, summarizeRuns, withTestEnvironment } from '../support/scenario.ts';
import { waitUntil } from '../support/test-environment.ts';

const MIB = 2 ** 20;

async function connectToRunner(testEnv) {
  const { socket: address, pid } = await testEnv.runCliJson(testEnv.createRepository('elsewhere'), 'status');
  return { ...(await connectRawSocket(address)), address, pid, repo: createProject(testEnv) };
}

describe('runner socket', () => {
  it(
    'runs a chain for a plain JSON-RPC client without a handshake',
    withTestEnvironment(async (testEnv) => {
      const { request, repo } = await connectToRunner(testEnv);
      const { result: run } = await request('runs/start', { cwd: repo.path, automation: 'prepare' });
      const { result } = await request('runs/submit', { id: run.id, response: 'Größe' });
      assert.deepEqual(result.run.answeredBy, {
        kind: 'person',
        name: 'developer@example.com',
        via: 'socket',
      });
      assert.equal(
        (await request('runs/get', { id: result.started[0].id })).result.previous.summary,
        'Größe',
      );
      assert.deepEqual(summarizeRuns((await request('runs/inbox')).result), ['publish waiting']);
    }),
  );

  it(
    'restricts the socket and home directories to their owner',
    withTestEnvironment(async (testEnv) => {
      const { address } = await connectToRunner(testEnv);
      for (const directory of [testEnv.home, path.dirname(address)])
        assert.equal(statSync(directory).mode & 0o077, 0);
    }),
  );

  it(
    'returns an error with the cause for an invalid request, and keeps the connection open',
    withTestEnvironment(async (testEnv) => {
      const { request, repo } = await connectToRunner(testEnv);
      for (const method of ['runs/absent', 'constructor'])
        assert.equal((await request(method, {})).error.code, -32601);
      for (const [method, params, expectedMessage] of [
        ['runs/get', {}, /id/],
        ['runs/get', { id: 5 }, /id/],
        ['runs/get', { id: '%' }, /%/],
        ['runs/submit', { id: 'x', response: 5 }, /response/],
        ['runs/list', { limit: -1 }, /limit/],
        ['runs/start', { cwd: repo.path, automation: '../README' }, /README/],
        ['store/export', { path: 'relative.json' }, /absolute/],
      ]) {
        assert.match((await request(method, params)).error.message, expectedMessage);
      }
      assert.deepEqual((await request('runs/inbox', {})).result, []);
    }),
  );

  it(
    'survives malformed messages',
    withTestEnvironment(async (testEnv) => {
      const { address, pid, request } = await connectToRunner(testEnv);
      const bodies = ['{not json', 'null', '[]', '5', '{"id":1}', '{"jsonrpc":"2.0","id":1,"method":7}'];
      for (const bytes of [
        ...bodies.map(encodeFrame),
        'GET / HTTP/1.1\r\nHost: x\r\n\r\n',
        'Content-Length: x\r\n\r\n',
        'Content-Length: 99\r\n\r\n{',
      ]) {
        const { socket } = await connectRawSocket(address);
        socket.end(bytes);
        await waitUntil(() => socket.closed);
      }
      assert.equal((await request('runner/status', {})).result.pid, pid);
    }),
  );

  it(
    'closes the connection on an oversized message',
    withTestEnvironment(async (testEnv) => {
      const { address, pid, request } = await connectToRunner(testEnv);
      const { socket } = await connectRawSocket(address);
      socket.write(`Content-Length: ${4096 * MIB}\r\n\r\n`);
      socket.write(Buffer.alloc(128 * MIB, 'x'));
      await waitUntil(() => socket.closed, 10_000);
      assert.equal((await request('runner/status', {})).result.pid, pid);
    }),
  );

  it(
    'enforces size limits at the boundary',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const connection = testEnv.connect(repo);
      const { id } = await connection.call('runs/start', { cwd: repo.path, automation: 'prepare' });
      const addAttachment = (byteCount) =>
        connection.call('attachments/add', {
          id,
          name: 'big',
          base64: Buffer.alloc(byteCount).toString('base64'),
        });
      await assert.rejects(addAttachment(25 * MIB + 1), { code: 'too-large', message: /25 MiB/ });
      assert.equal((await addAttachment(25 * MIB)).size, 25 * MIB);
      const submitResponse = (byteCount) =>
        connection.call('runs/submit', { id, response: 'x'.repeat(byteCount) });
      await assert.rejects(submitResponse(MIB + 1), { code: 'too-large', message: /1 MiB/ });
      assert.equal((await submitResponse(MIB)).run.summary.length, MIB);

      repo.write(getAutomationPath('huge'), 'x'.repeat(MIB + 1));
      await assert.rejects(connection.call('runs/start', { cwd: repo.path, automation: 'huge' }), /1 MiB/);
    }),
  );

  it(
    'notifies a watcher of an answer from another client',
    withTestEnvironment(async (testEnv) => {
      const repo = createProject(testEnv);
      const { id } = await testEnv.runCliJson(repo, 'run', 'prepare');
      const watcher = testEnv.connect(repo, { watch: {} });
      const changedIds = [];
      watcher.on('runs/changed', ({ runs }) => changedIds.push(...runs));
      await watcher.call('runs/inbox', {});
      const { started } = await testEnv.runCliJson(repo, 'submit', id);
      await waitUntil(() => assert.deepEqual(new Set(changedIds), new Set([id, started[0].id])));
    }),
  );
});
