import { randomInt } from 'node:crypto';

// Excludes letters that resemble digits. An id starts with a letter so that it is never parsed as a number.
const LETTERS = 'abcdefghjkmnpqrstvwxyz';
const CHARACTERS = `${LETTERS}0123456789`;
const PREFIX_LIFETIME_MS = 10;

function generateRandomString(alphabet: string, length: number): string {
  let text = '';
  while (text.length < length) text += alphabet.charAt(randomInt(alphabet.length));
  return text;
}

/**
 * Generates random ids. Ids created within `PREFIX_LIFETIME_MS` share a two-character prefix, so that their commit
 * writes one index page instead of one per id.
 */
export class IdGenerator {
  private prefix = '';
  private prefixCreatedAt = -Infinity;

  generateId(now: number): string {
    if (Math.abs(now - this.prefixCreatedAt) >= PREFIX_LIFETIME_MS) {
      this.prefix = generateRandomString(LETTERS, 1) + generateRandomString(CHARACTERS, 1);
      this.prefixCreatedAt = now;
    }
    return this.prefix + generateRandomString(CHARACTERS, 8);
  }
}
