import * as vscode from 'vscode';
import { getErrorMessage } from '../../core/errors.ts';
import { getWorkspaceFolderPaths } from '../common/workspace-paths.ts';
import type { RunnerClient } from '../runner-client.ts';

/** A tasks.json task has only its label. A detected task's first label includes its provider, as in "npm: build". */
export const getTaskLabels = ({ name, source }: vscode.Task): string[] =>
  source === 'Workspace' ? [name] : [`${source}: ${name}`, name];

async function reportTaskEnd(runner: RunnerClient, task: vscode.Task, exitCode: number | null) {
  const cwd = typeof task.scope === 'object' ? task.scope.uri.fsPath : getWorkspaceFolderPaths()[0];
  if (cwd === undefined || !(await runner.hasTriggerKind('task'))) return;
  await runner.call('events/task', { cwd, labels: getTaskLabels(task), exitCode });
}

/** Notifies the runner of each task that ends in this window. */
export function registerTaskListener(runner: RunnerClient, log: vscode.LogOutputChannel): vscode.Disposable {
  // A compound task has no process, and therefore no exit code.
  const exitCodes = new WeakMap<vscode.TaskExecution, number | undefined>();
  return vscode.Disposable.from(
    vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => exitCodes.set(execution, exitCode)),
    vscode.tasks.onDidEndTask(({ execution }) =>
      reportTaskEnd(runner, execution.task, exitCodes.get(execution) ?? null).catch((error: unknown) =>
        log.warn(`Failed to report the end of task "${execution.task.name}": ${getErrorMessage(error)}`),
      ),
    ),
  );
}
