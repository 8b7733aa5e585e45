import { buildAll } from '../esbuild.mjs';
import { preparePlayground } from './lib/playground.mjs';

await buildAll();
preparePlayground();
