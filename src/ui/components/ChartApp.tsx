import { useState } from 'preact/hooks';
import { useControllerEvent, useRequestError } from '../controller-client.ts';
import type { Diagram, Report } from '../messages/charts.ts';
import { ChainApp } from './chain/ChainApp.tsx';
import { Notice } from './controls.tsx';
import { InsightsApp } from './insights/InsightsApp.tsx';

/** Shows the chain diagram or the Insights report. After a failure, the last chart stays visible below the error. */
export function ChartApp({ kind }: { kind: 'chain' | 'insights' }) {
  const [diagram, setDiagram] = useState<Diagram>();
  const [report, setReport] = useState<Report>();
  const [errorMessage, setErrorMessage] = useState<string>();
  useControllerEvent('diagram', (data) => {
    setDiagram(data);
    setErrorMessage(undefined);
  });
  useControllerEvent('report', (data) => {
    setReport(data);
    setErrorMessage(undefined);
  });
  useControllerEvent('loadError', setErrorMessage);
  useRequestError(setErrorMessage);
  return (
    <main class={kind}>
      {errorMessage && <Notice kind="error">{errorMessage}</Notice>}
      {diagram && <ChainApp diagram={diagram} />}
      {report && <InsightsApp report={report} />}
    </main>
  );
}
