import { AppError } from '../core/errors.ts';

/** Returns the canonical form of a team server URL. Throws for plain HTTP to any host other than loopback. */
export function normalizeTeamUrl(text: string): string {
  const input = text.trim().replace(/^ws(s?):/i, 'http$1:');
  const url = URL.parse(/^[a-z]+:\/\//i.test(input) ? input : `https://${input}`);
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw new AppError('invalid', `"${text}" is not a valid team server URL.`);
  if (url.protocol === 'http:' && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)) {
    throw new AppError(
      'invalid',
      `The token would be sent unencrypted to ${url.host}. HTTPS is required for all hosts except loopback.`,
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}
