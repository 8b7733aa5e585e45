import { getErrorMessage } from '../../core/errors.ts';
import {
  type ControllerMessage,
  type EventData,
  type EventName,
  type RequestMessage,
  type RequestName,
  type RequestParams,
  type RequestResult,
  pageMessageSchema,
  requests,
} from '../messages/index.ts';
import type { Disposable } from './platform.ts';

/** The controller's end of the transport whose other end is the page's `Host`. */
export interface PagePort {
  postMessage(message: ControllerMessage): void;
  onMessage(listener: (message: unknown) => void): Disposable;
}

export type RequestHandlers<Names extends RequestName> = {
  [Name in Names]: (params: RequestParams<Name>) => RequestResult<Name> | Promise<RequestResult<Name>>;
};

export type EmitEvent = <Name extends EventName>(name: Name, data: EventData<Name>) => void;

interface PageListener {
  /** Called when the page has no data: on first load, and after each reload. */
  onReady(): void;
  getHandlers(runId: string | undefined): Partial<RequestHandlers<RequestName>> | undefined;
}

/** Validates a page's messages, dispatches its requests and replies to them. Sends nothing after `dispose`. */
export class PageChannel implements Disposable {
  readonly #port: PagePort;
  readonly #listener: PageListener;
  readonly #subscription: Disposable;
  #isDisposed = false;

  constructor(port: PagePort, listener: PageListener) {
    this.#port = port;
    this.#listener = listener;
    this.#subscription = port.onMessage((value) => {
      const message = pageMessageSchema.safeParse(value).data;
      if (message?.type === 'ready') listener.onReady();
      if (message?.type !== 'request') return;
      const { id } = message;
      this.#dispatchRequest(message).then(
        (result) => this.#postMessage({ type: 'result', id, result }),
        (error: unknown) => this.#postMessage({ type: 'error', id, message: getErrorMessage(error) }),
      );
    });
  }

  readonly emit: EmitEvent = (name, data) => this.#postMessage({ type: 'event', name, data });

  dispose(): void {
    this.#isDisposed = true;
    this.#subscription.dispose();
  }

  #postMessage(message: ControllerMessage): void {
    if (!this.#isDisposed) this.#port.postMessage(message);
  }

  /** Calls the handler synchronously, so that requests start in the order in which they were sent. */
  async #dispatchRequest({ runId, name, params }: RequestMessage): Promise<unknown> {
    const handler = isRequestName(name) ? this.#listener.getHandlers(runId)?.[name] : undefined;
    if (!handler || !isRequestName(name)) throw new Error(`Request "${name}" is not available on this page.`);
    const parsed = requests[name].params.safeParse(params);
    if (!parsed.success) throw new Error(`Invalid parameters for request "${name}".`);
    return handler(parsed.data as never);
  }
}

const isRequestName = (name: string): name is RequestName => Object.hasOwn(requests, name);

export const combineDisposables = (...disposables: Disposable[]): Disposable => ({
  dispose() {
    for (const disposable of disposables) disposable.dispose();
  },
});
