import { mkdirSync, writeFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';

const { previous } = await json(process.stdin);
const wordCount = previous.summary.split(/\s+/).filter(Boolean).length;

mkdirSync('out', { recursive: true });
writeFileSync('out/post.md', `# ${previous.fields.headline}\n\n${previous.summary}\n`);
writeFileSync(
  process.env.YOURTURN_OUTPUT,
  JSON.stringify({ fields: { words: wordCount }, files: ['out/post.md'] }),
);
console.log(`Rendered ${wordCount} words.`);
