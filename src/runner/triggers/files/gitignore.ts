import { readFileSync } from 'node:fs';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { findGitDirectories } from '../../../workspace/git.ts';
import type { IgnorePredicate } from './glob-matcher.ts';

function readIgnoreFile(file: string): Ignore | undefined {
  try {
    return ignore({ allowRelativePaths: true }).add(readFileSync(file, 'utf8'));
  } catch {
    // Most directories have no .gitignore.
    return undefined;
  }
}

/** Applies `info/exclude` and the `.gitignore` of every ancestor directory, each loaded on first use. */
export function createIgnorePredicate(root: string): IgnorePredicate {
  const commonDir = findGitDirectories(root)?.commonDir;
  const excludeRules =
    commonDir === undefined ? undefined : readIgnoreFile(path.join(commonDir, 'info', 'exclude'));
  const rulesByDirectory = new Map<string, Ignore | undefined>();
  return (file) => {
    const segments = file.replace(/\/$/, '').split('/');
    // The nearest .gitignore with a matching rule takes precedence.
    for (let depth = segments.length - 1; depth >= 0; depth--) {
      const directory = segments.slice(0, depth).join('/');
      if (!rulesByDirectory.has(directory))
        rulesByDirectory.set(directory, readIgnoreFile(path.join(root, directory, '.gitignore')));
      const result = rulesByDirectory
        .get(directory)
        ?.test(depth === 0 ? file : file.slice(directory.length + 1));
      if (result?.ignored || result?.unignored) return result.ignored;
    }
    return excludeRules?.ignores(file) ?? false;
  };
}
