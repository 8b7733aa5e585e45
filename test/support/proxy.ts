import { once } from 'node:events';
import { type AddressInfo, type Socket, connect, createServer } from 'node:net';

/** Starts a loopback load balancer that forwards each connection to the first of `ports` that accepts it. */
export async function startProxy(ports: number[]) {
  const openSockets = new Set<Socket>();
  function forwardConnection(client: Socket, [port, ...remainingPorts]: number[]): void {
    if (port === undefined) return void client.destroy();
    const server = connect(port, '127.0.0.1').once('error', () => forwardConnection(client, remainingPorts));
    server.once('connect', () => {
      server.removeAllListeners('error').on('error', () => {});
      server.on('close', () => client.destroy());
      client.on('close', () => server.destroy());
      client.pipe(server).pipe(client);
    });
  }
  const proxy = createServer((client) => {
    openSockets.add(client.on('error', () => {}).on('close', () => openSockets.delete(client)));
    forwardConnection(client, ports);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    close(): void {
      proxy.close();
      for (const client of openSockets) client.destroy();
    },
  };
}
