import { type ComponentChildren, type FunctionComponent, render } from 'preact';
import { useErrorBoundary, useLayoutEffect, useState } from 'preact/hooks';
import { getErrorMessage } from '../../core/errors.ts';
import { ControllerContext, connectToController, useController } from '../controller-client.ts';
import type { Host } from '../host.ts';
import { Button, Notice } from './controls.tsx';

/** Replaces `children` with the error that they throw while rendering. The controller keeps the draft. */
export function ErrorBoundary({ children }: { children: ComponentChildren }) {
  const controller = useController();
  const [error, resetError] = useErrorBoundary() as [unknown, () => void];
  const [reloadCount, setReloadCount] = useState(0);
  // Runs after the remounted children have added their listeners.
  useLayoutEffect(() => {
    if (reloadCount > 0) controller.requestState();
  }, [reloadCount]);

  function reloadPage() {
    resetError();
    setReloadCount(reloadCount + 1);
  }

  if (error === undefined) return <>{children}</>;
  return (
    <main class="page-error">
      <Notice kind="error">
        <span>Cannot display this page: {getErrorMessage(error)}</span>
        <Button onClick={reloadPage}>Reload Page</Button>
      </Notice>
    </main>
  );
}

/** Renders `App` into `root` and connects it to the controller behind `host`. */
export function renderPage(App: FunctionComponent, root: Element, host: Host): void {
  const controller = connectToController(host);
  render(
    <ControllerContext.Provider value={controller}>
      <ErrorBoundary>
        <App />
      </ErrorBoundary>
    </ControllerContext.Provider>,
    root,
  );
  controller.requestState();
}
