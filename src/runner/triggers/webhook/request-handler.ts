import type { IncomingMessage, ServerResponse } from 'node:http';
import type { SourceEvent } from '../../../core/chains/ingest-events.ts';
import type { TriggerResult } from '../../../core/chains/start-from-event.ts';
import { type AppErrorCode, isAppError } from '../../../core/errors.ts';
import { LIMITS } from '../../../definition/limits.ts';
import { logError } from '../../logger.ts';
import type { WebhookTrigger } from '../subscriptions.ts';
import { AUTH_SCHEMES } from './auth-schemes.ts';
import { parseBody, readBody } from './request-body.ts';

export interface Endpoint {
  secret: string;
  triggers: WebhookTrigger[];
  /** Resolves once the event is stored durably. */
  accept: (event: SourceEvent) => Promise<(TriggerResult & { repeated?: true }) | undefined>;
}

export type EndpointResolver = (id: string) => Promise<Endpoint | undefined>;

interface WebhookResponse {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

/**
 * Closing a socket with unread data resets the connection, so a sender that is still writing gets this long to read
 * the response.
 */
const CLOSE_DELAY_MS = 1000;

const IGNORED_MESSAGES = {
  paused: 'The automation is paused.',
  condition: "The event does not meet the trigger's `if`.",
  overlap: 'An earlier run is still open, and the automation has `overlap: skip`.',
  'not-assigned': "The automation's `assignees` do not include this user.",
  ping: 'The ping was received, and its signature is valid.',
};

const HTTP_STATUSES: Partial<Record<AppErrorCode, number>> = { invalid: 400, 'too-large': 413 };

const createErrorResponse = (
  status: number,
  code: string,
  message: string,
  headers?: WebhookResponse['headers'],
): WebhookResponse => ({
  status,
  body: { error: { code, message } },
  headers,
});

/** Responds with 200, because after an error the sender would retry an event that should be dropped. */
const createIgnoredResponse = (ignored: keyof typeof IGNORED_MESSAGES): WebhookResponse => ({
  status: 200,
  body: { ignored, message: `${IGNORED_MESSAGES[ignored]} Nothing was started.` },
});

async function processRequest(
  findEndpoint: EndpointResolver,
  request: IncomingMessage,
): Promise<WebhookResponse> {
  const notFoundResponse = createErrorResponse(404, 'not-found', 'No webhook exists at this URL.');
  const id = /\/hooks\/(\w+)\/?(?:\?|$)/.exec(request.url ?? '')?.[1];
  if (id === undefined) return notFoundResponse;
  if (request.method !== 'POST')
    return createErrorResponse(405, 'method-not-allowed', 'A webhook accepts only POST requests.', {
      allow: 'POST',
    });
  const body = await readBody(request, LIMITS.eventBytes);
  // Resolves the endpoint after reading the body, so that a slow request cannot use a secret that was rotated in the
  // meantime.
  const endpoint = await findEndpoint(id);
  if (!endpoint) return notFoundResponse;

  const getHeader = (name: string): string => String(request.headers[name] ?? '');
  const triggers = endpoint.triggers.filter(({ scheme }) =>
    AUTH_SCHEMES[scheme].verify({ getHeader, body }, endpoint.secret),
  );
  const scheme = triggers[0]?.scheme;
  if (!scheme) {
    const expected = new Set(
      endpoint.triggers.map((trigger) => AUTH_SCHEMES[trigger.scheme].expectedCredentials),
    );
    return createErrorResponse(
      401,
      'unauthorized',
      `Missing or invalid credentials. Expected ${[...expected].join('; or ')}.`,
    );
  }

  const { idHeader, eventHeader } = AUTH_SCHEMES[scheme];
  const eventType = eventHeader ? getHeader(eventHeader).slice(0, 60) : '';
  if (scheme === 'github' && eventType === 'ping') return createIgnoredResponse('ping');
  const result = await endpoint.accept({
    id: getHeader(idHeader) || getHeader('idempotency-key') || undefined,
    triggers,
    event: parseBody(body, getHeader('content-type')),
    detail: `On a webhook (${eventType ? `${scheme}: ${eventType}` : scheme})`,
  });
  if (!result) return notFoundResponse;
  if ('run' in result) {
    const { run, repeated = false } = result;
    return { status: repeated ? 200 : 202, body: { run: { id: run.id, state: run.state }, repeated } };
  }
  if (result.ignored !== 'full') return createIgnoredResponse(result.ignored);
  return createErrorResponse(429, 'full', `The automation has ${LIMITS.openRuns} open runs.`, {
    'retry-after': '60',
  });
}

function toErrorResponse(error: unknown): WebhookResponse {
  const status = isAppError(error) && HTTP_STATUSES[error.code];
  if (status) return createErrorResponse(status, error.code, error.message);
  logError('Receiving a webhook', error);
  return createErrorResponse(503, 'unavailable', 'The event could not be stored. Try again.', {
    'retry-after': '10',
  });
}

/** Creates the handler of `POST …/hooks/<id>`, which can be mounted on any HTTP server. */
export function createWebhookHandler(findEndpoint: EndpointResolver) {
  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { status, body, headers } = await processRequest(findEndpoint, request).catch(toErrorResponse);
    const text = `${JSON.stringify(body)}\n`;
    response.writeHead(status, {
      ...headers,
      ...(request.complete ? {} : { connection: 'close' }),
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(text),
      'x-content-type-options': 'nosniff',
    });
    if (request.complete) return void response.end(text);
    response.write(text);
    setTimeout(() => response.end(), CLOSE_DELAY_MS).unref();
  };
}
