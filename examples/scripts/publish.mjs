import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';

// The answer is passed as JSON on standard input, so it is never executed as code.
const { previous, steps } = await json(process.stdin);
const { version, checksum } = steps.build.fields;
const { channel } = previous.fields;

const contents = readFileSync(`out/package-${version}.txt`);
if (createHash('sha256').update(contents).digest('hex') !== checksum) {
  console.error('The package checksum does not match the build that was signed off.');
  process.exit(1);
}

const outputDirectory = `out/${channel}/${version}`;
mkdirSync(outputDirectory, { recursive: true });
writeFileSync(`${outputDirectory}/package.txt`, contents);
writeFileSync(`${outputDirectory}/note.md`, previous.summary);
console.log(`Published ${version} to ${channel}, signed off by ${previous.answeredBy.name}`);
writeFileSync(process.env.YOURTURN_OUTPUT, JSON.stringify({ files: [`${outputDirectory}/note.md`] }));
