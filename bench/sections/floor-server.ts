import { createServer } from 'node:net';
import { DatabaseSync } from 'node:sqlite';
import { createSocketRpc } from '../../src/protocol/rpc-socket.ts';

const [address, file] = process.argv.slice(2);
const database = new DatabaseSync(file!);
database.exec(`
  pragma locking_mode = exclusive;
  pragma journal_mode = wal;
  pragma synchronous = full;
  pragma fullfsync = on;
  create table answers (response text)`);
const insert = database.prepare('insert into answers values (?)');

createServer((socket) => {
  const rpc = createSocketRpc(socket);
  rpc.onRequest('echo', (params: unknown) => params);
  rpc.onRequest('commit', ({ response }: { response: string }) => insert.run(response).changes);
  rpc.listen();
}).listen(address, () => process.send?.('listening'));

// This reference also prevents garbage collection of `database`; its prepared statements do not.
process.on('disconnect', () => {
  database.close();
  process.exit();
});
