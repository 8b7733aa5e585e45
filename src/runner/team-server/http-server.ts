import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { ErrorCodes, type ResponseError } from 'vscode-jsonrpc/node';
import { type WebSocket, WebSocketServer } from 'ws';
import { AppError, getErrorMessage, isAppError } from '../../core/errors.ts';
import { getRole } from '../../core/team/permissions.ts';
import { toResponseError } from '../../protocol/errors.ts';
import { getDescriptor, isMethod } from '../../protocol/methods.ts';
import { MAX_MESSAGE_BYTES, createWebSocketRpc } from '../../protocol/rpc-web-socket.ts';
import { getLastSeq } from '../../store/lists.ts';
import type { Engine } from '../engine/engine.ts';
import { logEvent } from '../logger.ts';
import { type Client, createClient } from '../transports/clients.ts';
import { type Dispatch, isLongPoll } from '../transports/dispatch.ts';
import { type ListenAddress, formatAddress } from '../triggers/webhook/listener.ts';
import { readBody } from '../triggers/webhook/request-body.ts';
import { createWebhookHandler } from '../triggers/webhook/request-handler.ts';
import type { WebhookSource } from '../triggers/webhook/webhook-source.ts';
import type { MemberBroadcaster } from './member-broadcaster.ts';
import { type ProjectCatalogProvider, hashToken } from './project-catalog-provider.ts';

interface HttpServerDependencies {
  engine: Pick<Engine, 'database'>;
  webhooks: Pick<WebhookSource, 'findEndpoint'>;
  dispatch: Dispatch;
}

export interface HttpOptions {
  listen: ListenAddress;
  /** Paths of PEM files. */
  tls?: { cert: string; key: string };
}

const UNAUTHORIZED_ERROR = { code: 'unauthorized', message: 'The token is missing, wrong or revoked.' };
const DRAIN_TIMEOUT_MS = 10_000;

function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers: Record<string, string> = {},
): void {
  response
    .writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store', ...headers })
    .end(JSON.stringify(body));
}

async function readJson(request: IncomingMessage): Promise<unknown> {
  const body = await readBody(request, MAX_MESSAGE_BYTES);
  return body.length === 0 ? {} : JSON.parse(new TextDecoder().decode(body));
}

function getHttpStatus({ code }: ResponseError<object>): number {
  return code > 0
    ? code
    : code === ErrorCodes.InvalidParams
      ? 400
      : code === ErrorCodes.MethodNotFound
        ? 404
        : 500;
}

/** The HTTP server of a team server: methods over WebSocket and POST, webhooks and health checks. */
export class TeamHttpServer {
  private readonly dependencies: HttpServerDependencies;
  private readonly projects: ProjectCatalogProvider;
  private readonly broadcaster: MemberBroadcaster;
  private readonly webSocketServer = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });
  /** Maps each connection's disconnect function to its token hash. */
  private readonly connections = new Map<() => void, string>();
  private readonly inFlight = new Set<Promise<unknown>>();
  private server: ReturnType<typeof createServer> | undefined;
  private isDraining = false;

  constructor(
    dependencies: HttpServerDependencies,
    projects: ProjectCatalogProvider,
    broadcaster: MemberBroadcaster,
  ) {
    this.dependencies = dependencies;
    this.projects = projects;
    this.broadcaster = broadcaster;
    let previousCatalog = projects.cachedCatalog;
    projects.onChange(() => {
      const { cachedCatalog } = projects;
      // A long-poll request is authorized only when it starts, so disconnect a member who loses access to a project.
      const hasLostProject = (member: string): boolean =>
        previousCatalog.repositories.some(
          ({ id }) => getRole(previousCatalog, id, member) && !getRole(cachedCatalog, id, member),
        );
      for (const [disconnect, tokenHash] of this.connections) {
        const member = projects.findMemberByTokenHash(tokenHash);
        if (member === undefined || hasLostProject(member)) disconnect();
      }
      previousCatalog = cachedCatalog;
    });
  }

  /** Starts listening and returns the server's URL. */
  async listen({ listen, tls }: HttpOptions): Promise<string> {
    const handleWebhook = createWebhookHandler(this.dependencies.webhooks.findEndpoint);
    try {
      const server = (this.server = tls
        ? createSecureServer({ cert: readFileSync(tls.cert), key: readFileSync(tls.key) })
        : createServer());
      server.on(
        'request',
        (request, response) =>
          void (request.url?.startsWith('/hooks/')
            ? handleWebhook(request, response)
            : this.handleHttpRequest(request, response)),
      );
      server.on('upgrade', (request: IncomingMessage, socket, head: Buffer) => {
        socket.on('error', () => undefined);
        void this.authenticateRequest(request).then((caller) => {
          if (caller && !this.isDraining)
            this.webSocketServer.handleUpgrade(request, socket, head, (webSocket) =>
              this.handleWebSocket(webSocket, caller),
            );
          else
            socket.end(
              `HTTP/1.1 ${caller ? '503 Service Unavailable' : '401 Unauthorized'}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`,
            );
        });
      });
      await once(server.listen(listen), 'listening');
      const { port } = server.address() as AddressInfo;
      return `${tls ? 'https' : 'http'}://${formatAddress({ ...listen, port })}`;
    } catch (error) {
      throw new AppError(
        'unavailable',
        `Cannot listen on ${formatAddress(listen)}: ${getErrorMessage(error)}`,
      );
    }
  }

  /**
   * Stops accepting connections, waits for in-flight requests, then disconnects clients so that they use another
   * replica.
   */
  async drain(): Promise<void> {
    this.isDraining = true;
    this.server?.close();
    const timeout = new Promise((resolve) => setTimeout(resolve, DRAIN_TIMEOUT_MS).unref());
    await Promise.race([Promise.allSettled(this.inFlight), timeout]);
    await new Promise((resolve) => setTimeout(resolve, 50));
    for (const socket of this.webSocketServer.clients) socket.close(1001, 'Shutting down');
    this.server?.closeAllConnections();
  }

  private async authenticateRequest(
    request: IncomingMessage,
  ): Promise<{ member: string; tokenHash: string } | undefined> {
    const tokenHash = hashToken(/^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '');
    await this.projects.reloadTask.runIfDue();
    const member = this.projects.findMemberByTokenHash(tokenHash);
    if (member === undefined) logEvent('warn', 'Token rejected', { from: request.socket.remoteAddress });
    return member === undefined ? undefined : { member, tokenHash };
  }

  private handleRpcRequest(client: Client, method: string, params: unknown): Promise<unknown> {
    // The member's local runner forwards the original client's `via` and `insideRun` in `caller`.
    const { caller } = (params ?? {}) as { caller?: { via?: unknown; insideRun?: unknown } };
    const via =
      (['editor', 'cli', 'mcp'] as const).find((candidate) => candidate === caller?.via) ?? 'socket';
    const insideRun = typeof caller?.insideRun === 'string' ? 'elsewhere' : undefined;
    if (this.isDraining)
      return Promise.reject(
        toResponseError(new AppError('unavailable', 'This replica is shutting down. Try again.')),
      );
    const result = this.dependencies.dispatch(
      isMethod(method) && getDescriptor(method).updatesSession ? client : { ...client, via, insideRun },
      method,
      params,
    );
    if (isLongPoll(method)) return result;
    this.inFlight.add(result);
    return result.finally(() => this.inFlight.delete(result));
  }

  private handleWebSocket(
    socket: WebSocket,
    { member, tokenHash }: { member: string; tokenHash: string },
  ): void {
    const rpc = createWebSocketRpc(socket);
    const disconnectController = new AbortController();
    const client = {
      ...createClient(disconnectController.signal, (name, value) => void rpc.sendNotification(name, value)),
      member,
    };
    const disconnect = (): void => {
      rpc.dispose();
      this.broadcaster.clients.delete(client);
      socket.close(4401, UNAUTHORIZED_ERROR.message);
    };
    this.connections.set(disconnect, tokenHash);
    this.broadcaster.clients.add(client);
    logEvent('info', 'Member connected', { member });
    socket.on('close', () => {
      this.connections.delete(disconnect);
      this.broadcaster.clients.delete(client);
      disconnectController.abort();
    });
    rpc.onRequest((method, params) => this.handleRpcRequest(client, method, params));
    rpc.listen();
  }

  private async handleHttpRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = (request.url ?? '').split('?');
    if (path === '/health' || path === '/healthz') {
      const problem = await this.dependencies.engine.database.read(getLastSeq).then(
        () => (this.isDraining ? 'draining' : undefined),
        () => 'no database',
      );
      return sendJson(response, problem ? 503 : 200, { status: problem ?? 'ok' });
    }
    if (!path.startsWith('/v1/'))
      return sendJson(response, 404, {
        error: { code: 'not-found', message: 'Methods are at POST /v1/<method>.' },
      });
    const caller = await this.authenticateRequest(request);
    if (!caller)
      return sendJson(
        response,
        401,
        { error: UNAUTHORIZED_ERROR },
        { 'www-authenticate': 'Bearer', connection: 'close' },
      );
    if (request.method !== 'POST')
      return sendJson(response, 405, { error: { code: 'invalid', message: 'Use POST.' } }, { allow: 'POST' });

    const disconnectController = new AbortController();
    const disconnect = (): void => void response.destroy();
    this.connections.set(disconnect, caller.tokenHash);
    response.on('close', () => {
      this.connections.delete(disconnect);
      disconnectController.abort();
    });
    let params: unknown;
    try {
      params = await readJson(request);
    } catch (error) {
      const isTooLarge = isAppError(error) && error.code === 'too-large';
      return sendJson(
        response,
        isTooLarge ? 413 : 400,
        { error: { code: isTooLarge ? 'too-large' : 'invalid', message: getErrorMessage(error) } },
        { connection: 'close' },
      );
    }
    await this.handleRpcRequest(
      { ...createClient(disconnectController.signal, () => undefined), member: caller.member },
      path.slice('/v1/'.length),
      params,
    ).then(
      (result) => sendJson(response, 200, result ?? null),
      (error: ResponseError<object>) =>
        sendJson(response, getHttpStatus(error), {
          error: { code: 'not-found', ...error.data, message: error.message },
        }),
    );
  }
}
