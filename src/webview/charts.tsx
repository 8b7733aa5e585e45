import { chartPages } from '../ui/pages/chart-pages.tsx';
import { startWebview } from './host.ts';

startWebview(chartPages);
