import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import type { WebhookTrigger } from '../subscriptions.ts';

export interface WebhookRequest {
  /** Returns the header with the lowercase `name`, or an empty string if it is absent. */
  getHeader: (name: string) => string;
  body: Buffer;
}

interface AuthScheme {
  verify: (request: WebhookRequest, secret: string) => boolean;
  /** The header whose value is the same when the sender retries. */
  idHeader: string;
  /** The header that contains the event type. */
  eventHeader?: string;
  /** Describes the required credentials in a 401 response. */
  expectedCredentials: string;
}

const computeSha256 = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Compares hashes, so that timing does not reveal the length of `expected`. */
const isEqualConstantTime = (actual: string, expected: string): boolean =>
  timingSafeEqual(computeSha256(actual), computeSha256(expected));

const createHmacVerifier =
  (headerName: string): AuthScheme['verify'] =>
  ({ getHeader, body }, secret) =>
    isEqualConstantTime(
      getHeader(headerName).toLowerCase(),
      `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
    );

function hasStandardSignature({ getHeader, body }: WebhookRequest, secret: string): boolean {
  const headerNames = ['webhook-id', 'webhook-timestamp', 'webhook-signature'];
  try {
    const headers = Object.fromEntries(headerNames.map((name) => [name, getHeader(name)]));
    new Webhook(secret).verify(body, headers, { jsonParse: false });
    return true;
  } catch {
    return false;
  }
}

export const AUTH_SCHEMES: Record<WebhookTrigger['scheme'], AuthScheme> = {
  token: {
    verify: ({ getHeader }, secret) =>
      isEqualConstantTime(/^bearer +(.*)$/i.exec(getHeader('authorization'))?.[1] ?? '', secret),
    idHeader: 'idempotency-key',
    expectedCredentials: 'the header "Authorization: Bearer <secret>"',
  },
  github: {
    verify: createHmacVerifier('x-hub-signature-256'),
    idHeader: 'x-github-delivery',
    eventHeader: 'x-github-event',
    expectedCredentials: 'a signature of the body in X-Hub-Signature-256',
  },
  gitlab: {
    verify: (request, secret) =>
      isEqualConstantTime(request.getHeader('x-gitlab-token'), secret) ||
      hasStandardSignature(request, secret),
    // Not X-Gitlab-Event-UUID, which is shared by different events when one causes the other.
    idHeader: 'webhook-id',
    eventHeader: 'x-gitlab-event',
    expectedCredentials: 'the secret in X-Gitlab-Token, or a signature in webhook-signature',
  },
  jira: {
    verify: createHmacVerifier('x-hub-signature'),
    idHeader: 'x-atlassian-webhook-identifier',
    expectedCredentials: 'a signature of the body in X-Hub-Signature',
  },
  standard: {
    verify: hasStandardSignature,
    idHeader: 'webhook-id',
    expectedCredentials:
      'webhook-id, a webhook-timestamp within five minutes of now, and their webhook-signature',
  },
};
