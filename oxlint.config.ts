import { defineConfig } from 'oxlint';

/** For each directory of `src/`, the directories whose values and whose types it may import. */
const LAYERS: Record<string, { values: string[]; types?: string[] }> = {
  markdown: { values: [] },
  definition: { values: ['markdown'] },
  core: { values: ['markdown', 'definition'] },
  presentation: { values: ['markdown', 'definition'], types: ['protocol'] },
  workspace: { values: ['markdown', 'definition'], types: ['protocol'] },
  protocol: { values: ['definition', 'workspace'], types: ['markdown'] },
  client: { values: ['definition', 'workspace', 'protocol'] },
  store: { values: ['definition', 'core'], types: ['markdown', 'protocol'] },
  runner: {
    values: ['markdown', 'definition', 'core', 'presentation', 'workspace', 'protocol', 'client', 'store'],
  },
  ui: { values: ['markdown', 'definition', 'presentation'], types: ['protocol'] },
  webview: { values: ['ui'], types: ['protocol'] },
  extension: { values: ['markdown', 'definition', 'presentation', 'workspace', 'protocol', 'client', 'ui'] },
  cli: { values: ['markdown', 'definition', 'presentation', 'workspace', 'protocol', 'client'] },
  mcp: { values: ['definition', 'presentation', 'protocol', 'client'] },
  language: { values: ['markdown', 'definition', 'presentation', 'workspace', 'protocol', 'client'] },
};
const PURE_LAYERS = ['markdown', 'definition', 'core', 'presentation'];
const BROWSER_LAYERS = ['ui', 'webview'];

function buildImportPatterns(layer: string) {
  const { values, types = [] } = LAYERS[layer]!;
  const forbidden = Object.keys(LAYERS).filter((other) => other !== layer && !values.includes(other));
  const patterns: object[] = forbidden.map((other) =>
    other === 'core'
      ? {
          group: ['../**/core/**', '!../**/core/errors.ts', '!../**/core/run.ts'],
          allowTypeImports: true,
          message: 'Commands run in the runner. From core, import only errors.ts, run.ts and types.',
        }
      : {
          regex: `^(\\.\\./)+${other}/`,
          allowTypeImports: types.includes(other),
          message: `src/${layer} must not import src/${other}. See docs/architecture.md.`,
        },
  );
  if (layer !== 'extension')
    patterns.push({ group: ['vscode'], message: 'Only src/extension imports vscode.' });
  if (PURE_LAYERS.includes(layer)) {
    const pureModules = ['!node:path', '!node:path/*', '!node:crypto', '!node:util'];
    const group = ['node:*', 'node:*/*', ...pureModules, 'atomically', 'lowdb', 'kysely'];
    patterns.push({ group, message: `src/${layer} does no I/O.` });
  }
  if (BROWSER_LAYERS.includes(layer))
    patterns.push({ group: ['node:*', 'node:*/*'], message: `src/${layer} runs in a browser.` });
  return patterns;
}

export default defineConfig({
  plugins: ['eslint', 'typescript', 'unicorn', 'oxc', 'import'],
  categories: { correctness: 'error' },
  ignorePatterns: ['test/fixtures'],
  rules: {
    eqeqeq: ['error', 'always', { null: 'ignore' }],
    'no-var': 'error',
    'prefer-const': 'error',
    'no-eval': 'error',
    'no-new-func': 'error',
    'no-unused-vars': [
      'error',
      { ignoreRestSiblings: true, argsIgnorePattern: '^_', varsIgnorePattern: '^_' },
    ],
    'import/no-cycle': ['error', { ignoreTypes: false }],
    'import/no-duplicates': 'error',
    'import/no-mutable-exports': 'error',
    'unicorn/prefer-node-protocol': 'error',
    'typescript/no-explicit-any': 'error',
    'typescript/no-floating-promises': 'error',
    'typescript/no-misused-promises': 'error',
    'typescript/only-throw-error': ['error', { allow: ['QueryNotLoaded'] }],
  },
  overrides: [
    {
      files: ['test/**'],
      rules: {
        'typescript/restrict-template-expressions': 'off',
        'typescript/no-misused-spread': 'off',
        'typescript/no-base-to-string': 'off',
        'typescript/no-misused-promises': ['error', { checksVoidReturn: false }],
      },
    },
    {
      files: ['src/**'],
      rules: {
        'typescript/no-unsafe-argument': 'error',
        'typescript/no-unsafe-call': 'error',
        'typescript/no-unsafe-member-access': 'error',
        'typescript/no-unsafe-return': 'error',
        'typescript/no-unsafe-assignment': 'error',
        'typescript/no-unnecessary-type-assertion': 'error',
        'typescript/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
        'max-lines': ['error', { max: 350 }],
      },
    },
    {
      files: PURE_LAYERS.map((layer) => `src/${layer}/**`),
      rules: {
        'no-restricted-globals': [
          'error',
          'process',
          'fetch',
          'performance',
          'setTimeout',
          'setInterval',
          'console',
        ],
        'no-restricted-properties': [
          'error',
          { object: 'Date', property: 'now', message: 'Take the time as an argument.' },
        ],
      },
    },
    ...Object.keys(LAYERS).map((layer) => ({
      files: [`src/${layer}/**`],
      rules: { 'no-restricted-imports': ['error', { patterns: buildImportPatterns(layer) }] },
    })),
  ],
});
