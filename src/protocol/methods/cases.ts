import type { FieldValues } from '../../definition/types.ts';
import { defineMethod } from '../descriptor.ts';
import { filterRun, passAuthorizedTarget, passWithoutProjectData } from '../filters.ts';
import { automation, name, optionalAutomation, optionalText, run } from '../params.ts';
import type { RunView } from '../views.ts';

export interface CaseView {
  name: string;
  automation: string;
  scope: string;
  /** Id of the run that the case was saved from. `summary` and `fields` are that run's result. */
  run: string;
  savedAt: string;
  summary: string;
  fields: FieldValues;
}

export const caseMethods = {
  'cases/save': defineMethod<{ name: string }>()({
    description: 'Saves the input and result of a run as a case.',
    params: { ...run, name: optionalText },
    team: { scope: 'run', right: 'write' },
    routing: 'run',
    filter: passAuthorizedTarget,
  }),

  'cases/list': defineMethod<CaseView[]>()({
    description: 'Lists the cases of `automation`, or of all automations at `cwd`.',
    params: optionalAutomation,
    team: { scope: 'project', right: 'read' },
    routing: 'project',
    filter: passAuthorizedTarget,
  }),

  'cases/replay': defineMethod<RunView>()({
    description: 'Starts a run with the input of case `name`.',
    params: { ...automation, name },
    team: { scope: 'project', right: 'write' },
    routing: 'project',
    filter: filterRun,
  }),

  'cases/remove': defineMethod<null>()({
    description: 'Removes case `name`.',
    params: { ...automation, name },
    team: { scope: 'project', right: 'admin' },
    routing: 'project',
    filter: passWithoutProjectData,
  }),
};
