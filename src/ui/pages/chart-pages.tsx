import { ChartApp } from '../components/ChartApp.tsx';
import '@vscode/codicons/dist/codicon.css';
import '../styles/base.css';
import '../styles/chain.css';
import '../styles/insights.css';

/** The chart pages, by kind, with their styles. Separate, so that a run page does not load the layout library. */
export const chartPages = {
  chain: () => <ChartApp kind="chain" />,
  insights: () => <ChartApp kind="insights" />,
};
