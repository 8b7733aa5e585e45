import * as vscode from 'vscode';

/** Base class that disposes everything passed to `register`. */
export abstract class Disposable implements vscode.Disposable {
  private readonly disposables: vscode.Disposable[] = [];

  protected register<T extends vscode.Disposable>(disposable: T): T {
    this.disposables.push(disposable);
    return disposable;
  }

  dispose(): void {
    for (const disposable of this.disposables.splice(0)) disposable.dispose();
  }
}

/** Sets `yourturn.<key>` for the `when` clauses of package.json. */
export function setContext(key: string, value: string | boolean): void {
  void vscode.commands.executeCommand('setContext', `yourturn.${key}`, value);
}
