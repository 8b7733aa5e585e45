import { readFileSync, readdirSync } from 'node:fs';
import path from 'node:path';

const PACKAGE_DIRECTORY = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice|third.?party)/i;

function renderPackageNotice(directory) {
  const { name, version, license } = JSON.parse(readFileSync(path.join(directory, 'package.json'), 'utf8'));
  const texts = readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LEGAL_FILE.test(entry.name))
    .map((entry) => readFileSync(path.join(directory, entry.name), 'utf8').trim());
  if (!license && texts.length === 0)
    throw new Error(`Cannot bundle ${name}: the package declares no licence.`);
  const quoted = texts.map((text) => `~~~~~~text\n${text}\n~~~~~~`);
  return [`## ${name} ${version}`, `Licence: ${license ?? 'as below'}`, ...quoted].join('\n\n');
}

/** Renders the licences of the packages that contain `files` as Markdown. */
export function renderNotices(files) {
  const directories = new Set(files.flatMap((file) => PACKAGE_DIRECTORY.exec(file)?.[0] ?? []));
  const sections = [...new Set([...directories].map(renderPackageNotice))].toSorted((a, b) =>
    a.localeCompare(b, 'en'),
  );
  const intro = 'Your Turn ships with the packages below.';
  return `${['# Third-party notices', intro, ...sections].join('\n\n')}\n`;
}
