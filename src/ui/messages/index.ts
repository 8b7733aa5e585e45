import * as z from 'zod/mini';
import { chartEvents, chartRequests } from './charts.ts';
import { allowEvents, allowRequests, runEvents, runRequests } from './run.ts';
import { optionalText, text } from './schemas.ts';

export const requests = { ...runRequests, ...allowRequests, ...chartRequests };
export type RequestName = keyof typeof requests;
export type RequestParams<Name extends RequestName> = z.infer<(typeof requests)[Name]['params']>;
export type RequestResult<Name extends RequestName> = z.infer<(typeof requests)[Name]['result']>;

export const events = { ...runEvents, ...allowEvents, ...chartEvents };
export type EventName = keyof typeof events;
export type EventData<Name extends EventName> = z.infer<(typeof events)[Name]>;

const readyMessageSchema = z.object({ type: z.literal('ready') });
/** Page → controller: the page is listening and has no data. Sent on every load. */
export type ReadyMessage = z.infer<typeof readyMessageSchema>;

const requestMessageSchema = z.object({
  type: z.literal('request'),
  id: text,
  runId: optionalText,
  name: text,
  params: z.unknown(),
});
/** Page → controller: one of `requests`. A tab is reused for different runs, so `runId` selects the controller. */
export type RequestMessage = z.infer<typeof requestMessageSchema>;

const resultMessageSchema = z.object({
  type: z.literal('result'),
  id: text,
  result: z.optional(z.unknown()),
});
/** Controller → page: the reply to request `id`, which succeeded. */
export type ResultMessage = z.infer<typeof resultMessageSchema>;

const errorMessageSchema = z.object({ type: z.literal('error'), id: text, message: text });
/** Controller → page: the reply to request `id`, which failed. */
export type ErrorMessage = z.infer<typeof errorMessageSchema>;

const eventMessageSchema = z.object({ type: z.literal('event'), name: text, data: z.unknown() });
/** Controller → page: one of `events`. It has no reply. */
export type EventMessage = z.infer<typeof eventMessageSchema>;

export type PageMessage = ReadyMessage | RequestMessage;
export const pageMessageSchema = z.discriminatedUnion('type', [readyMessageSchema, requestMessageSchema]);

export type ControllerMessage = ResultMessage | ErrorMessage | EventMessage;
export const controllerMessageSchema = z.discriminatedUnion('type', [
  resultMessageSchema,
  errorMessageSchema,
  eventMessageSchema,
]);
