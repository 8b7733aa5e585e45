import type * as z from 'zod/mini';
import type { Draft } from '../core/run.ts';
import type { MethodDescriptor, Routing } from './descriptor.ts';
import { agentMethods } from './methods/agents.ts';
import { answerMethods } from './methods/answers.ts';
import { archiveMethods } from './methods/archive.ts';
import { askMethods } from './methods/asks.ts';
import { attachmentMethods } from './methods/attachments.ts';
import { automationMethods } from './methods/automations.ts';
import { branchMethods } from './methods/branches.ts';
import { caseMethods } from './methods/cases.ts';
import { chainMethods } from './methods/chains.ts';
import { eventMethods } from './methods/events.ts';
import { hookMethods } from './methods/hooks.ts';
import { repositoryMethods } from './methods/repositories.ts';
import { runCommandMethods } from './methods/run-commands.ts';
import { runQueryMethods } from './methods/run-queries.ts';
import { sessionMethods } from './methods/session.ts';
import { teamMethods } from './methods/teams.ts';
import type { Preferences, RunRow } from './views.ts';

/** The method registry. MCP tools are listed in this order. Clients import only its types at startup. */
export const methods = {
  ...sessionMethods,
  ...askMethods,
  ...agentMethods,
  ...repositoryMethods,
  ...automationMethods,
  ...runCommandMethods,
  ...runQueryMethods,
  ...answerMethods,
  ...attachmentMethods,
  ...branchMethods,
  ...chainMethods,
  ...caseMethods,
  ...eventMethods,
  ...hookMethods,
  ...archiveMethods,
  ...teamMethods,
};

type Registry = typeof methods;

export type Method = keyof Registry;
export type Params<M extends Method> = z.infer<Registry[M]['params']>;
export type Reply<M extends Method> = ReturnType<Registry[M]['filter']>;

/** The methods whose descriptors declare `routing: Route`. */
export type MethodRoutedBy<Route extends Routing> = {
  [M in Method]: Registry[M]['routing'] extends Route ? M : never;
}[Method];

export type LongPollMethod = { [M in Method]: Registry[M]['longPoll'] extends undefined ? never : M }[Method];

const descriptors: { [M in Method]: MethodDescriptor<Params<M>, Reply<M>> } = methods;

export const getDescriptor = <M extends Method>(method: M): MethodDescriptor<Params<M>, Reply<M>> =>
  descriptors[method];

export const isMethod = (candidate: string): candidate is Method => Object.hasOwn(methods, candidate);

export const listMethods = (): Method[] => Object.keys(methods) as Method[];

export interface Notifications {
  /** Ids of the created or updated runs, and of their chains. */
  'runs/changed': { runs: string[]; chains: string[] };
  /** Files, repositories, pause states or next scheduled times changed. After an import, anything may have. */
  'automations/changed': Record<string, never>;
  /** Sent to every subscribed client except the draft's author. */
  'drafts/changed': { id: string; draft: Draft };
  /** A team server was connected or disconnected, or went offline or online. */
  'teams/changed': Record<string, never>;
  /** Ids of the runs whose deliveries changed. */
  'deliveries/changed': { runs: string[] };
  'preferences/changed': Preferences;
  /** Sent to one window only. */
  alert: { kind: 'waiting' | 'reminder' | 'overdue' | 'failed'; runs: RunRow[] };
}
