import { RE2JS } from 're2js';
import { getErrorMessage } from '../core/errors.ts';

// RE2 runs in linear time, so no pattern can hang the runner or a page.
const compilePattern = (pattern: string) => RE2JS.compile(RE2JS.translateRegExp(pattern));

/** True if `pattern` matches anywhere in `text`. Throws if `pattern` is invalid. */
export const matchesPattern = (text: string, pattern: string): boolean =>
  compilePattern(pattern).matcher(text).find();

export function validatePattern(pattern: string): string | undefined {
  try {
    compilePattern(pattern);
    return undefined;
  } catch (error) {
    if (/\(\?<?[=!]|\\[1-9]/.test(pattern)) return 'lookaround and backreferences are not supported';
    return getErrorMessage(error).replace('error parsing regexp: ', '');
  }
}
