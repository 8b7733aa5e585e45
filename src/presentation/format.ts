import { replacePlaceholders } from '../markdown/placeholders.ts';

/**
 * Escapes user text for a toast or quick pick. They render `[a](command:b)` as a link and `$(c)` as an icon, and have
 * no escape for links, so a word joiner (U+2060) is inserted into both.
 */
export const escapeNotificationText = (text: string): string =>
  text.replace(/(?<=[\]$])\(/g, '\u2060(').replace(/\s+/g, ' ');

export function quoteTitle(title: string, maxLength = 60): string {
  const characters = Array.from(escapeNotificationText(title.slice(0, 4 * maxLength)));
  return `“${characters.length > maxLength ? `${characters.slice(0, maxLength - 1).join('')}…` : characters.join('')}”`;
}

/** Formats an automation's title, with a short label in place of each placeholder that needs run data. */
export const formatAutomationTitle = ({ title }: { title: string }): string =>
  replacePlaceholders(title, (expression) => `‹${/^[\w.[\]"'-]*\.(\w+)$/.exec(expression)?.[1] ?? '…'}›`);

export const joinWithDot = (...parts: (string | false | null | undefined)[]): string =>
  parts.filter(Boolean).join(' · ');

export const formatOfflineMessage = (reason: string): string =>
  `Offline. ${reason} Team runs may be out of date. Your drafts are saved.`;
