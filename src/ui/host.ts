import type { PageMessage } from './messages/index.ts';

/** A page's only dependency on its environment: the transport to its controller. */
export interface Host {
  postMessage(message: PageMessage): void;
  /** Calls `listener` with each message in order, each in its own task, so that the page renders between them. */
  onMessage(listener: (message: unknown) => void): void;
}
