import type { eventMethods } from '../../protocol/methods/events.ts';
import type { GitHubSource } from '../triggers/github/github-source.ts';
import { type TaskTriggerDependencies, handleTaskEnd } from '../triggers/task/handle-task-end.ts';
import { toRunRows } from '../views/run-views.ts';
import type { Handlers } from './request-context.ts';

export interface EventDependencies extends TaskTriggerDependencies {
  events: { github: Pick<GitHubSource, 'signIn'> };
}

export const createEventHandlers = (dependencies: EventDependencies): Handlers<typeof eventMethods> => ({
  'events/task': async (context, task) => toRunRows(context, await handleTaskEnd(dependencies, task)),

  async 'github/signIn'({ client }, { token }) {
    await dependencies.events.github.signIn(client, token);
    return null;
  },
});
