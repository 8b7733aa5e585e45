import { getErrorMessage } from '../../../core/errors.ts';
import type { Params } from '../../../protocol/methods.ts';
import type { chartRequests } from '../../messages/charts.ts';
import { coalesceCalls } from '../coalesce.ts';
import {
  type EmitEvent,
  PageChannel,
  type PagePort,
  type RequestHandlers,
  combineDisposables,
} from '../page-channel.ts';
import type { ChartPlatform, Disposable, RunnerConnection } from '../platform.ts';
import { toDiagram } from './diagram.ts';
import { toReport } from './report.ts';

export type ChartSubject = { kind: 'chain'; params: Params<'chains/get'> } | { kind: 'insights' };
type ChartRunner = Pick<RunnerConnection, 'call' | 'on'>;

/** Emits the loaded data, formatted relative to the time of the call. */
type ChartEmitter = (emit: EmitEvent) => void;

interface ChartSource {
  load: () => Promise<ChartEmitter>;
  cooldownMs: number;
  isAffectedBy: (chains: string[]) => boolean;
}

const DEFAULT_PERIOD_DAYS = 30;
const AGE_REFRESH_INTERVAL_MS = 30_000;

const createChainSource = (
  params: Params<'chains/get'>,
  runner: ChartRunner,
  platform: ChartPlatform,
): ChartSource => ({
  cooldownMs: 150,
  isAffectedBy: (chains) => params.id !== undefined && chains.includes(params.id),
  async load() {
    const chain = await runner.call('chains/get', params);
    return (emit) => {
      const diagram = toDiagram(chain, params.automation, Date.now());
      platform.setTitle(`Chain: ${diagram.title}`);
      emit('diagram', diagram);
    };
  },
});

const createInsightsSource = (runner: ChartRunner, platform: ChartPlatform): ChartSource => ({
  cooldownMs: 1000,
  isAffectedBy: () => true,
  async load() {
    const storedDays = platform.getPeriodDays();
    const days = storedDays === undefined ? DEFAULT_PERIOD_DAYS : storedDays;
    const insights = platform.isRunnerInUse()
      ? await runner.call('insights/get', { days: days ?? undefined })
      : [];
    return (emit) => emit('report', toReport(insights, days));
  },
});

/** Keeps a visible chart up to date. The caller calls `refresh` when a hidden chart becomes visible. */
export function startChartController(
  subject: ChartSubject,
  port: PagePort,
  runner: ChartRunner,
  platform: ChartPlatform,
): Disposable & { refresh: () => void } {
  const source =
    subject.kind === 'chain'
      ? createChainSource(subject.params, runner, platform)
      : createInsightsSource(runner, platform);
  let emitLoadedChart: ChartEmitter | undefined;
  let isDisposed = false;
  const isVisible = () => !isDisposed && platform.isVisible();
  const emitChart = () => isVisible() && emitLoadedChart?.(channel.emit);
  const loadChart = coalesceCalls(async () => {
    if (!isVisible()) return;
    emitLoadedChart = await source
      .load()
      .catch((error: unknown) => (emit: EmitEvent) => emit('loadError', getErrorMessage(error)));
    emitChart();
  }, source.cooldownMs);
  const refresh = () => void loadChart();

  const handlers: RequestHandlers<keyof typeof chartRequests> = {
    openRun: ({ id }) => platform.openRun(id),
    editAutomation: ({ file }) => platform.editAutomation(file),
    runNow: () => platform.runNow(),
    setPeriod: ({ days }) => platform.setPeriodDays(days).then(loadChart),
  };
  const channel: PageChannel = new PageChannel(port, { onReady: refresh, getHandlers: () => handlers });
  const ageRefreshTimer = setInterval(emitChart, AGE_REFRESH_INTERVAL_MS);
  const subscriptions = combineDisposables(
    channel,
    runner.on(
      'runs/changed',
      ({ chains }) => (chains.length === 0 || source.isAffectedBy(chains)) && refresh(),
    ),
    runner.on('automations/changed', refresh),
  );
  return {
    refresh,
    dispose() {
      isDisposed = true;
      clearInterval(ageRefreshTimer);
      subscriptions.dispose();
    },
  };
}
