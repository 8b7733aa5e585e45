// Runs in the browser: a `Host` that connects a page to its controller in the same window. The controller's runner
// and platform calls are forwarded to harness.ts.
import { AppError } from '../../../src/core/errors.ts';
import { renderPage } from '../../../src/ui/components/Page.tsx';
import { startAllowController } from '../../../src/ui/controllers/allow-controller.ts';
import { startChartController } from '../../../src/ui/controllers/charts/chart-controller.ts';
import { startPreviewController } from '../../../src/ui/controllers/run/preview-controller.ts';
import { RunTabController } from '../../../src/ui/controllers/run/run-tab-controller.ts';
import { chartPages } from '../../../src/ui/pages/chart-pages.tsx';
import { runPages } from '../../../src/ui/pages/run-pages.ts';

const FORWARDED_METHODS = `closePage confirm copyText editAutomation executeCommand fetchImage getSelection
  openAttachment openDiff openDirectory openExternalUrl openFile openLinkedFile openUrlBeside pickFiles readFile
  readLinkedFile runNow`.split(/\s+/);

async function callHarness(name: string, ...args: unknown[]) {
  const { result, error } = await globalThis.invokeHarness(name, args);
  if (error) throw new AppError(error.code, error.message, error.details);
  return result;
}

const bindHarnessCall = (name: string) => callHarness.bind(null, name);

function addListener(target: EventTarget, type: string, listener) {
  const handleEvent = (event) => listener(event.data);
  target.addEventListener(type, handleEvent);
  return { dispose: () => target.removeEventListener(type, handleEvent) };
}

const notifications = new EventTarget();
const runner = {
  call: bindHarnessCall('callRunner'),
  on: (name, listener) => addListener(notifications, name, listener),
  onState: (listener) => addListener(notifications, 'state', listener),
};

let tab: RunTabController | undefined;
let periodDays: number | null | undefined;
const platform = {
  ...Object.fromEntries(FORWARDED_METHODS.map((name) => [name, bindHarnessCall(name)])),
  draftBackup: {
    read: bindHarnessCall('readBackup'),
    write: bindHarnessCall('writeBackup'),
    remove: bindHarnessCall('removeBackup'),
  },
  createTerminal: () => ({ runBlock: bindHarnessCall('runBlock'), dispose() {} }),
  openRun: (id) => (tab ? tab.showRun(id) : void callHarness('openRun', id)),
  setTitle: (title) => (document.title = title),
  isVisible: () => true,
  isRunnerInUse: () => true,
  getPeriodDays: () => periodDays,
  setPeriodDays: async (days) => void (periodDays = days),
};

const { port1: pagePort, port2: controllerPort } = new MessageChannel();
const createEndpoint = (port: MessagePort) => ({
  // VS Code serializes messages as JSON.
  postMessage: (message) => port.postMessage(JSON.parse(JSON.stringify(message))),
  onMessage: (listener) => addListener(port, 'message', listener),
});
const [host, port] = [createEndpoint(pagePort), createEndpoint(controllerPort)];

const controllerFactories = {
  run: (id) => (tab = new RunTabController(id, port, runner, platform)),
  preview: (params) => startPreviewController(params, port, runner, platform),
  allow: (subject) => startAllowController(subject, port, runner, platform),
  chain: (params) => startChartController({ kind: 'chain', params }, port, runner, platform),
  insights: () => startChartController({ kind: 'insights' }, port, runner, platform),
};
const pages = { ...runPages, ...chartPages, preview: runPages.run };

globalThis.testHost = {
  start(kind, subject) {
    controllerFactories[kind](subject);
    renderPage(pages[kind], document.querySelector('#root'), host);
    pagePort.start();
    controllerPort.start();
  },
  notify: (name, data) => void notifications.dispatchEvent(new MessageEvent(name, { data })),
  showRun: (id) => tab.showRun(id),
  host,
  port,
};
