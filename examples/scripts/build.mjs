import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const version = process.env.TAG.replace(/^v/, '').replaceAll('/', '-');
const file = `out/package-${version}.txt`;
const contents = `Version ${version}\n\n${readFileSync('CHANGELOG.md', 'utf8')}`;

console.log(`Packing ${version}`);
mkdirSync('out', { recursive: true });
writeFileSync(file, contents);
console.log(`Wrote ${file}`);

const checksum = createHash('sha256').update(contents).digest('hex');
writeFileSync(process.env.YOURTURN_OUTPUT, JSON.stringify({ fields: { version, checksum }, files: [file] }));
