import { runPages } from '../ui/pages/run-pages.ts';
import { startWebview } from './host.ts';

startWebview(runPages);
