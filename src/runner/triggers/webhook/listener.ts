import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { type Server, createServer } from 'node:http';
import path from 'node:path';
import * as z from 'zod/mini';
import { AppError, getErrorMessage } from '../../../core/errors.ts';
import { JsonFile } from '../../../workspace/json-file.ts';
import { type EndpointResolver, createWebhookHandler } from './request-handler.ts';

export interface ListenAddress {
  host: string;
  port: number;
}

export interface WebhookListener {
  origin: string;
  close: () => Promise<void>;
}

const LOOPBACK_HOST = '127.0.0.1';
/** Below the ephemeral port range, so that an outgoing connection cannot occupy the port after a restart. */
const PORT_RANGE = [20_000, 32_768] as const;
const MAX_BIND_ATTEMPTS = 20;
const REQUEST_TIMEOUT_MS = 30_000;
const SHUTDOWN_GRACE_MS = 1000;

export const formatAddress = ({ host, port }: ListenAddress): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;

async function bindServer(server: Server, address: ListenAddress): Promise<ListenAddress> {
  try {
    await once(server.listen(address), 'listening');
    return address;
  } catch (error) {
    const isPortInUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const cause = isPortInUse ? 'the port is already in use' : getErrorMessage(error);
    throw new AppError(
      'unavailable',
      `Webhooks cannot be received on ${formatAddress(address)}: ${cause}. Choose another address with \`yourturn serve --listen HOST:PORT\`.`,
    );
  }
}

function bindRandomPort(server: Server, remainingAttempts = MAX_BIND_ATTEMPTS): Promise<ListenAddress> {
  const bound = bindServer(server, { host: LOOPBACK_HOST, port: randomInt(...PORT_RANGE) });
  return remainingAttempts === 1 ? bound : bound.catch(() => bindRandomPort(server, remainingAttempts - 1));
}

/**
 * Listens on `requestedAddress`, or else on loopback. Saves the port so that URLs stay stable, but never saves the
 * host.
 */
export async function openListener(
  home: string,
  findEndpoint: EndpointResolver,
  requestedAddress?: ListenAddress,
): Promise<WebhookListener> {
  const schema = z.object({ port: z.optional(z.int()) });
  const settings = new JsonFile(path.join(home, 'webhooks.json'), schema, {});
  const { port } = settings.data;
  const preferredAddress =
    requestedAddress ?? (port === undefined ? undefined : { host: LOOPBACK_HOST, port });
  const handleRequest = createWebhookHandler(findEndpoint);
  const server = createServer(
    { requestTimeout: REQUEST_TIMEOUT_MS },
    (request, response) => void handleRequest(request, response),
  );
  const address = await (preferredAddress ? bindServer(server, preferredAddress) : bindRandomPort(server));
  try {
    if (address.port !== port) settings.save({ port: address.port });
  } catch (error) {
    server.close();
    throw error;
  }
  const isWildcardHost = ['0.0.0.0', '::'].includes(address.host);
  return {
    origin: `http://${formatAddress(isWildcardHost ? { ...address, host: LOOPBACK_HOST } : address)}`,
    async close() {
      const timer = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
      await once(server.close(), 'close');
      clearTimeout(timer);
    },
  };
}
