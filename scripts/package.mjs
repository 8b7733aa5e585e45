import { buildAll } from '../esbuild.mjs';
import { packVsix } from './lib/vsix.mjs';

await buildAll();
await packVsix(process.argv[2]);
