import { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { createTransport } from 'nodemailer';
import type { DeliveryResult } from '../../core/notifications/deliveries.ts';
import type { Delivery } from '../../core/records.ts';
import { composeMessage } from './format-message.ts';

const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '::1'];

export async function sendEmail(
  serverUrl: URL,
  delivery: Delivery,
  signal: AbortSignal,
): Promise<DeliveryResult> {
  const host = serverUrl.hostname.replace(/^\[|\]$/g, '');
  const [user, pass] = [unescape(serverUrl.username), unescape(serverUrl.password)];
  const secure = serverUrl.protocol === 'smtps:' || serverUrl.port === '465';
  const isLoopback = LOOPBACK_HOSTS.includes(host);
  // nodemailer cannot abort a send, so the socket is created here and destroyed on abort.
  const socket = new Socket();
  const transport = createTransport({
    socket,
    host,
    port: Number(serverUrl.port) || (secure ? 465 : 587),
    secure,
    // Never sends a password over the network unencrypted.
    requireTLS: user !== '' && !isLoopback,
    ignoreTLS: isLoopback,
    auth: user === '' ? undefined : { user, pass },
  });
  // In an email address, `+` is literal and must not decode to a space.
  const fromAddress = new URLSearchParams(serverUrl.search.replaceAll('+', '%2B')).get('from');
  const { subject, paragraphs } = composeMessage(delivery);
  signal.throwIfAborted();
  const sendPromise = transport.sendMail({
    from: fromAddress ?? { name: 'Your Turn', address: user.includes('@') ? user : delivery.target },
    to: { name: '', address: delivery.target },
    subject,
    text: `${paragraphs.join('\n\n')}\n`,
    messageId: `<${delivery.id}.${delivery.run}@yourturn.invalid>`,
    headers: { 'Auto-Submitted': 'auto-generated' },
  });
  await new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(new Error('The send was aborted.')));
    sendPromise.then(resolve, reject);
  }).finally(() => socket.destroy());
  return { ok: true, detail: 'Accepted by the mail server.' };
}
