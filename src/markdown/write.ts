// Helpers that generate Markdown for a response.

/** Wraps `text` in a fence longer than any backtick sequence that it contains. */
export function formatCodeBlock(text: string, language = ''): string {
  const maxBacktickCount = (text.match(/`+/g) ?? []).reduce(
    (max, backticks) => Math.max(max, backticks.length),
    2,
  );
  const fence = '`'.repeat(maxBacktickCount + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

export const escapeMarkdown = (text: string): string => text.replace(/[\\`*_[\]<>&~]/g, '\\$&');

export const formatMarkdownLink = (label: string, target: string): string =>
  `[${escapeMarkdown(label)}](${target})`;

/** Inserts `block` at `offset` with a blank line on each side. `end` is the new cursor offset. */
export function insertBlock(text: string, block: string, offset = text.length) {
  const before = text.slice(0, offset);
  const after = text.slice(offset);
  const separator = before === '' || before.endsWith('\n\n') ? '' : before.endsWith('\n') ? '\n' : '\n\n';
  const head = `${before}${separator}${block}${after.startsWith('\n\n') ? '' : '\n\n'}`;
  return { text: head + after, end: head.length };
}
