import { Catalog, PERSONAL } from '../../../src/definition/catalog.ts';
import { parseAutomation } from '../../../src/definition/parsing/parse-automation.ts';
import { createOffsetResolver } from '../../../src/definition/syntax/write-yaml.ts';

export const PROPERTY_TEST_OPTIONS = { seed: 20260308, numRuns: 300 };

export const buildFileText = (yaml, body = '') => `---\n${yaml}\n---\n${body}`;

export function parseText(text, { files = {}, personal = false, name = 'step' } = {}) {
  const readFile = (path) => (path in files ? { text: files[path] } : { problem: 'not found' });
  return parseAutomation({ name, personal, text, read: readFile });
}

/** Maps each diagnostic to its code, the text in its range and its replacement, if any. */
export function summarizeDiagnostics(text, diagnostics) {
  return diagnostics.map((diagnostic) => [
    diagnostic.severity === 'warning' ? `warning ${diagnostic.code}` : diagnostic.code,
    text.slice(...createOffsetResolver(text)(diagnostic)),
    ...(diagnostic.replacement === undefined ? [] : [diagnostic.replacement]),
  ]);
}

/** Builds a catalog from `{ 'acme/api': { build: text }, personal: { … } }`. */
export function buildCatalog({ [PERSONAL]: personal = {}, ...projects }, files = {}) {
  const buildEntries = (scope, texts) =>
    Object.entries(texts).map(([name, text]) => ({
      ...parseText(text, { name, files, personal: scope === PERSONAL }),
      name,
      scope,
      checkout: scope === PERSONAL ? null : scope,
      path: `/${scope}/${name}.md`,
      text,
      version: '1',
    }));
  const labels = Object.keys(projects);
  return new Catalog(
    labels.map((label) => ({ id: label, label, remotes: [`example.com/${label}`] })),
    labels.map((id) => ({
      id,
      repository: id,
      path: `/${id}`,
      exists: true,
      entries: buildEntries(id, projects[id]),
    })),
    buildEntries(PERSONAL, personal),
  );
}
