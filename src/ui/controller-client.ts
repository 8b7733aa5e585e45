import { createContext } from 'preact';
import { useContext, useLayoutEffect, useRef } from 'preact/hooks';
import { getErrorMessage } from '../core/errors.ts';
import type { Host } from './host.ts';
import {
  type EventData,
  type EventName,
  type RequestName,
  type RequestParams,
  type RequestResult,
  controllerMessageSchema,
  events,
  requests,
} from './messages/index.ts';

type RemoveListener = () => void;

/** The page's typed interface to its controller. */
export interface ControllerClient {
  /** Resolves with the validated result, or rejects with the controller's error message. */
  request<Name extends RequestName>(name: Name, params: RequestParams<Name>): Promise<RequestResult<Name>>;
  /** Like `request`, but ignores the result and reports a failure to the `onError` listeners. */
  send<Name extends RequestName>(name: Name, params: RequestParams<Name>): void;
  /** Asks the controller to send all of its state as events. */
  requestState(): void;
  onEvent<Name extends EventName>(name: Name, listener: (data: EventData<Name>) => void): RemoveListener;
  onError(listener: (message: string) => void): RemoveListener;
  /** Returns a client whose requests refer to `runId`, with its own `onError` listeners. */
  forRun(runId: string | undefined): ControllerClient;
}

function addListener<Listener>(listeners: Set<Listener>, listener: Listener): RemoveListener {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function connectToController(host: Host): ControllerClient {
  const pendingRequests = new Map<string, PromiseWithResolvers<unknown>>();
  const eventListeners = new Set<(name: string, data: unknown) => void>();
  // The controller outlives a page reload, so it may still reply to the previous page's ids.
  const idPrefix = Math.random().toString(36).slice(2);
  let requestCount = 0;

  host.onMessage((value) => {
    const message = controllerMessageSchema.safeParse(value).data;
    if (!message) return;
    if (message.type === 'event') {
      for (const listener of eventListeners) listener(message.name, message.data);
      return;
    }
    const pendingRequest = pendingRequests.get(message.id);
    pendingRequests.delete(message.id);
    if (message.type === 'result') pendingRequest?.resolve(message.result);
    else pendingRequest?.reject(new Error(message.message));
  });

  function createClient(runId: string | undefined): ControllerClient {
    const errorListeners = new Set<(message: string) => void>();
    const client: ControllerClient = {
      async request(name, params) {
        const id = `${idPrefix}-${++requestCount}`;
        const reply = Promise.withResolvers<unknown>();
        pendingRequests.set(id, reply);
        host.postMessage({ type: 'request', id, runId, name, params });
        const parsed = requests[name].result.safeParse(await reply.promise);
        if (!parsed.success) throw new Error(`Invalid result for request "${name}".`);
        return parsed.data as RequestResult<typeof name>;
      },
      send(name, params) {
        client.request(name, params).catch((error: unknown) => {
          for (const listener of errorListeners) listener(getErrorMessage(error));
        });
      },
      requestState: () => host.postMessage({ type: 'ready' }),
      onEvent: (name, listener) =>
        addListener(eventListeners, (eventName, data) => {
          if (eventName !== name) return;
          const parsed = events[name].safeParse(data);
          if (parsed.success) listener(parsed.data as EventData<typeof name>);
        }),
      onError: (listener) => addListener(errorListeners, listener),
      forRun: createClient,
    };
    return client;
  }
  return createClient(undefined);
}

export const ControllerContext = createContext<ControllerClient | undefined>(undefined);

export function useController(): ControllerClient {
  const controller = useContext(ControllerContext);
  if (!controller) throw new Error('A page must be rendered inside ControllerContext.');
  return controller;
}

export function useControllerEvent<Name extends EventName>(
  name: Name,
  listener: (data: EventData<Name>) => void,
): void {
  const controller = useController();
  const listenerRef = useRef(listener);
  listenerRef.current = listener;
  useLayoutEffect(() => controller.onEvent(name, (data) => listenerRef.current(data)), [controller, name]);
}

/** Calls `listener` when a request made with `send` fails. */
export function useRequestError(listener: (message: string) => void): void {
  const controller = useController();
  useLayoutEffect(() => controller.onError(listener), [controller, listener]);
}
