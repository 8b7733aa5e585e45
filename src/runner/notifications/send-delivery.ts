import { setMaxListeners } from 'node:events';
import { isAppError } from '../../core/errors.ts';
import type { DeliveryResult } from '../../core/notifications/deliveries.ts';
import type { Delivery } from '../../core/records.ts';
import type { Secrets } from '../secrets.ts';
import { postSlackMessage, postWebhook } from './send-http.ts';

const SEND_TIMEOUT_MS = 15_000;

const ERROR_MESSAGES: Record<string, string> = {
  ECONNREFUSED: 'The connection was refused',
  ECONNRESET: 'The connection was reset',
  ENOTFOUND: 'The host was not found',
  EAI_AGAIN: 'The DNS lookup failed',
  EDNS: 'The mail server was not found',
  ESOCKET: 'The mail server could not be reached, or its certificate is not trusted',
  ETLS: 'The mail server did not establish a TLS connection',
  EAUTH: 'The mail server refused the login',
  EENVELOPE: 'The mail server refused the sender or the recipient',
  EMESSAGE: 'The mail server refused the message',
};

/** Uses only the codes of `error`, because its message may contain the secret URL. */
function describeFailure(error: unknown): string {
  if (isAppError(error)) return error.message;
  const { code = 'unknown', responseCode } = error as { code?: string; responseCode?: number };
  return `${ERROR_MESSAGES[code] ?? 'The notification could not be sent'} (${responseCode ?? code}).`;
}

async function sendToChannel(
  delivery: Delivery,
  secrets: Secrets,
  signal: AbortSignal,
): Promise<DeliveryResult> {
  const { channel, target } = delivery;
  const secretName = secrets.getDeliverySecretName(delivery);
  const address = secretName === undefined ? target : secrets.get(secretName);
  if (address === undefined)
    return {
      ok: false,
      detail: `The secret "${secretName}" is not set. Set it with: yourturn secret set ${secretName}`,
    };
  const protocol = channel === 'email' ? 'smtp' : 'http';
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.hostname || ![`${protocol}:`, `${protocol}s:`].includes(url.protocol)) {
    const urlSource = secretName === undefined ? 'The target' : `The secret "${secretName}"`;
    return {
      ok: false,
      detail: `${urlSource} is not a URL that begins with ${protocol}:// or ${protocol}s://.`,
    };
  }
  if (channel === 'email') return (await import('./send-email.ts')).sendEmail(url, delivery, signal);
  if (channel === 'slack') return postSlackMessage(url, delivery, signal);
  return postWebhook(url, delivery, await secrets.ensureSigningSecret(), signal);
}

/** Makes one delivery attempt. Never throws, and the result contains no secrets. */
export async function sendDelivery(
  delivery: Delivery,
  secrets: Secrets,
  shutdownSignal: AbortSignal,
): Promise<DeliveryResult> {
  const abortController = new AbortController();
  const abortSend = (): void => abortController.abort();
  const timer = setTimeout(abortSend, shutdownSignal.aborted ? 0 : SEND_TIMEOUT_MS);
  setMaxListeners(0, shutdownSignal);
  shutdownSignal.addEventListener('abort', abortSend);
  try {
    return await sendToChannel(delivery, secrets, abortController.signal);
  } catch (error) {
    const detail = abortController.signal.aborted
      ? `Timed out after ${SEND_TIMEOUT_MS / 1000} s.`
      : describeFailure(error);
    return { ok: false, detail };
  } finally {
    clearTimeout(timer);
    shutdownSignal.removeEventListener('abort', abortSend);
  }
}
