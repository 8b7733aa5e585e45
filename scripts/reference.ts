import { writeFileSync } from 'node:fs';
import { renderApiPage } from './lib/api-page.ts';
import { renderReferencePage } from './lib/reference-page.ts';

writeFileSync('docs/reference.md', renderReferencePage());
writeFileSync('docs/api.md', renderApiPage());
