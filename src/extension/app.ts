import type { LogOutputChannel } from 'vscode';
import type { ChartPanels } from './charts/chart-panels.ts';
import type { InboxModel } from './inbox-model.ts';
import type { GitHubSignIn } from './integrations/github-sign-in.ts';
import type { RunPages } from './page/run-pages.ts';
import type { RunnerClient } from './runner-client.ts';
import type { AutomationsView } from './views/automations-view.ts';
import type { InboxView } from './views/inbox-view.ts';

/** The per-window services that commands use. */
export interface App {
  extensionId: string;
  /** Contains the `yourturn` command. The path is stable across extension updates. */
  cliDirectory: string;
  log: LogOutputChannel;
  runner: RunnerClient;
  inbox: InboxModel;
  gitHub: GitHubSignIn;
  inboxView: InboxView;
  automationsView: AutomationsView;
  /** Throws in an untrusted workspace. */
  readonly pages: RunPages;
  readonly charts: ChartPanels;
}

/** `target` is the argument that VS Code passed: a tree node, a file URI, a run id or undefined. */
export type Command = (app: App, target?: unknown) => unknown;
