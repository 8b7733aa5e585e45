import { distance } from 'fastest-levenshtein';

/** Normalizes `text` for comparison, ignoring case and separators. */
export const normalizeKeyword = (text: string): string =>
  text
    .normalize('NFC')
    .toLowerCase()
    .replace(/[\s_-]+/g, '');

/** Returns the Levenshtein distance, counting a transposition as one edit instead of two. */
function getEditDistance(a: string, b: string): number {
  const editCount = distance(a, b);
  return editCount === 2 && a.split('').sort().join('') === b.split('').sort().join('') ? 1 : editCount;
}

/** Returns the candidate that `text` is most likely a misspelling of, or undefined if none is close. */
export function findClosestMatch(text: string, candidates: Iterable<string>): string | undefined {
  const normalized = normalizeKeyword(text);
  let closestMatch: string | undefined;
  let maxDistance = normalized.length < 3 ? 0 : Math.min(3, Math.floor((normalized.length + 2) / 4));
  for (const candidate of candidates) {
    const normalizedCandidate = normalizeKeyword(candidate);
    if (Math.abs(normalizedCandidate.length - normalized.length) > maxDistance) continue;
    const editDistance = getEditDistance(normalized, normalizedCandidate);
    if (editDistance > maxDistance) continue;
    closestMatch = candidate;
    maxDistance = editDistance - 1;
    if (maxDistance < 0) break;
  }
  return closestMatch;
}

/** Returns a "Did you mean" sentence to append to a message, or '' if `suggestion` is undefined. */
export const formatSuggestion = (suggestion: string | undefined): string =>
  suggestion === undefined ? '' : ` Did you mean "${suggestion}"?`;

/** Joins `items` as `a`, `a or b`, or `a, b or c`. */
export function formatList(items: readonly string[], conjunction: 'and' | 'or'): string {
  return items.length < 2
    ? items.join('')
    : `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`;
}

/** Quotes `text` for a message, truncated to 80 characters. */
export const quoteText = (text: string): string => `"${text.length > 80 ? `${text.slice(0, 79)}…` : text}"`;
