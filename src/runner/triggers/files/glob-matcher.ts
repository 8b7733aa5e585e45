import picomatch from 'picomatch/posix.js';

/** True if git ignores `path`, which is relative to the root. A directory path ends with a slash. */
export type IgnorePredicate = (path: string) => boolean;

interface CompiledGlob {
  matches: (path: string) => boolean;
  /** One matcher per path segment, for the fixed-depth prefix of the glob. */
  segmentMatchers: ((name: string) => boolean)[];
  isRecursive: boolean;
  /** The literal names in the glob. */
  literalNames: string[];
  matchesAnyFile: boolean;
}

const PICOMATCH_OPTIONS = { dot: true };

/** Normalizes `glob`, so that `./docs`, `/docs` and `docs/` all match the directory `docs`. */
const normalizeGlob = (glob: string): string =>
  glob
    .normalize('NFC')
    .replace(/^\.?\/+/, '')
    .replace(/\/+$/, '/**') || '**';

/** A literal path may be a directory, in which case it matches all of its contents. */
const expandGlob = (glob: string): string[] => (picomatch.scan(glob).isGlob ? [glob] : [glob, `${glob}/**`]);

function compileGlob(glob: string): CompiledGlob {
  const segments = glob.split('/');
  // Braces may contain a slash, which makes the depth variable from that segment on.
  const recursiveIndex = segments.findIndex(
    (segment) => segment.includes('**') || /[{(][^})]*$/.test(segment),
  );
  return {
    matches: picomatch(glob, PICOMATCH_OPTIONS),
    segmentMatchers: segments
      .slice(0, recursiveIndex < 0 ? -1 : recursiveIndex)
      .map((segment) => picomatch(segment || '*', PICOMATCH_OPTIONS)),
    isRecursive: recursiveIndex >= 0,
    literalNames: glob.split(/[/{},]/),
    matchesAnyFile: glob.endsWith('*') && /^\*+$/.test(segments.at(-1) ?? ''),
  };
}

/** A glob needs to name only the outermost ignored directory: `dist/**` matches everything in it. */
function isInIgnoredDirectory(
  { literalNames }: CompiledGlob,
  directories: string[],
  isIgnored: IgnorePredicate,
): boolean {
  const outermost = directories.find(
    (name, depth) => name === '.git' || isIgnored(`${directories.slice(0, depth + 1).join('/')}/`),
  );
  return outermost !== undefined && !literalNames.includes(outermost);
}

/** Matches the globs of a `changed` trigger. Paths are relative to the root, with forward slashes. */
export class GlobMatcher {
  private readonly included: CompiledGlob[];
  private readonly isExcluded: (path: string) => boolean;

  constructor(globs: string[]) {
    const excluded = globs.filter((glob) => glob.startsWith('!')).map((glob) => normalizeGlob(glob.slice(1)));
    const included = globs.filter((glob) => !glob.startsWith('!')).map(normalizeGlob);
    this.included = (included.length > 0 ? included : ['**']).flatMap(expandGlob).map(compileGlob);
    this.isExcluded = picomatch(excluded.flatMap(expandGlob), PICOMATCH_OPTIONS);
  }

  /** True if a file in `directory` can match, so that it must be watched. */
  canMatchWithin(directory: string, isIgnored: IgnorePredicate): boolean {
    const segments = directory.normalize('NFC').split('/');
    return this.included.some(
      (glob) =>
        segments.every((name, depth) => glob.segmentMatchers[depth]?.(name) ?? glob.isRecursive) &&
        !isInIgnoredDirectory(glob, segments, isIgnored),
    );
  }

  matches(path: string, isIgnored: IgnorePredicate): boolean {
    const file = path.normalize('NFC');
    const directories = file.split('/').slice(0, -1);
    // Individually ignored files, such as swap files, which `src/**` must not match.
    const isIgnoredFile = (): boolean =>
      isIgnored(file) && !(directories.length > 0 && isIgnored(`${directories.join('/')}/`));
    return (
      !this.isExcluded(file) &&
      this.included.some(
        (glob) =>
          glob.matches(file) &&
          !isInIgnoredDirectory(glob, directories, isIgnored) &&
          !(glob.matchesAnyFile && isIgnoredFile()),
      )
    );
  }
}
