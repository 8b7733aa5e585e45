import type { MessageConnection } from 'vscode-jsonrpc/node';
import { WebSocket } from 'ws';
import { AppError, getErrorMessage } from '../core/errors.ts';
import { toAppError } from '../protocol/errors.ts';
import { MAX_MESSAGE_BYTES, createWebSocketRpc } from '../protocol/rpc-web-socket.ts';

export interface TeamSocket {
  rpc: MessageConnection;
  /** Rejects with an `AppError`. The conversion is done here because `instanceof` fails across bundles. */
  call: <T>(method: string, params: object) => Promise<T>;
  closed: Promise<void>;
  isOpen: () => boolean;
  close: () => void;
}

/** Opens a WebSocket to a team server. `url` must be normalized by `normalizeTeamUrl`. */
export function openTeamSocket(url: string, token: string): Promise<TeamSocket> {
  return new Promise((resolve, reject) => {
    const options = {
      headers: { authorization: `Bearer ${token}` },
      handshakeTimeout: 5000,
      maxPayload: 4 * MAX_MESSAGE_BYTES,
    };
    const socket = new WebSocket(`${url.replace(/^http/, 'ws')}/v1`, options);
    const closed = new Promise<void>((resolveClosed) => socket.on('close', () => resolveClosed()));
    socket.on('error', (error: NodeJS.ErrnoException) =>
      reject(
        new AppError('unavailable', `Cannot connect to ${url} (${getErrorMessage(error) || error.code}).`),
      ),
    );
    socket.on('unexpected-response', (_, { statusCode }) => {
      reject(
        statusCode === 401
          ? new AppError(
              'forbidden',
              `${url} rejected the token: it is invalid or revoked. Reconnect with a new token.`,
            )
          : new AppError('unavailable', `${url} responded with HTTP status ${statusCode}.`),
      );
      socket.terminate();
    });
    socket.on('open', () => {
      const rpc = createWebSocketRpc(socket);
      rpc.listen();
      resolve({
        rpc,
        call: <T>(method: string, params: object) =>
          rpc.sendRequest<T>(method, params).catch((error: unknown) => Promise.reject(toAppError(error))),
        closed,
        isOpen: () => socket.readyState === WebSocket.OPEN,
        close: () => socket.terminate(),
      });
    });
  });
}
