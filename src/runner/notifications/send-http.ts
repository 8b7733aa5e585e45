import http, { type IncomingMessage, STATUS_CODES } from 'node:http';
import https from 'node:https';
import { Webhook } from 'standardwebhooks';
import type { DeliveryResult } from '../../core/notifications/deliveries.ts';
import type { Delivery } from '../../core/records.ts';
import { buildSlackMessage } from './format-message.ts';

const MAX_RETRY_AFTER_MS = 24 * 3600 * 1000;

function parseRetryAfterMs(header = ''): number {
  const delayMs = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Math.min(delayMs || 0, MAX_RETRY_AFTER_MS);
}

async function postJson(
  url: URL,
  body: string,
  extraHeaders: Record<string, string>,
  signal: AbortSignal,
): Promise<DeliveryResult> {
  const headers = { ...extraHeaders, 'content-type': 'application/json', 'user-agent': 'yourturn' };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    (url.protocol === 'https:' ? https : http)
      .request(url, { method: 'POST', headers, signal, agent: false }, resolve)
      .on('error', reject)
      .end(body);
  });
  // The response body is not read: it could be unbounded, or echo the secret URL.
  response.destroy();
  const status = response.statusCode ?? 0;
  const redirectNote = status >= 300 && status < 400 ? '. Redirects are not followed.' : '';
  return {
    ok: status >= 200 && status < 300,
    detail: `${status} ${STATUS_CODES[status] ?? ''}`.trim() + redirectNote,
    isFinal: status === 410,
    retryAfterMs: parseRetryAfterMs(response.headers['retry-after']),
  };
}

export function postWebhook(
  url: URL,
  delivery: Delivery,
  secret: string,
  signal: AbortSignal,
): Promise<DeliveryResult> {
  const { id, event, createdAt, data } = delivery;
  const body = JSON.stringify({ type: `run.${event}`, timestamp: new Date(createdAt).toISOString(), data });
  const now = new Date();
  const headers = {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(id, now, body),
  };
  return postJson(url, body, headers, signal);
}

export const postSlackMessage = (
  url: URL,
  delivery: Delivery,
  signal: AbortSignal,
): Promise<DeliveryResult> => postJson(url, JSON.stringify(buildSlackMessage(delivery)), {}, signal);
