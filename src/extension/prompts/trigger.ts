import * as vscode from 'vscode';
import { GITHUB_EVENT_DESCRIPTIONS, describeTrigger } from '../../definition/describe.ts';
import { type TriggerDraft, createAutomationText } from '../../definition/editing/index.ts';
import type { AutomationView } from '../../protocol/views.ts';
import type { App } from '../app.ts';
import { parseAutomationText } from '../common/parse-automation-text.ts';
import { getTaskLabels } from '../integrations/tasks.ts';
import {
  type SavedAutomation,
  listSavedAutomations,
  pickAutomation,
  toAutomationChoice,
} from './automation.ts';
import type { AutomationLocation } from './location.ts';
import {
  type Choice,
  type InputOptions,
  escapeChoice,
  pickValue,
  promptForText,
  waitUntilAccepted,
} from './quick-input.ts';

interface TriggerPromptContext {
  title: string;
  location: AutomationLocation;
  /** The automations that can precede this one. */
  predecessors: SavedAutomation[];
}

interface TriggerOption {
  label: string;
  description: string;
  icon: string;
  /** Whether enough predecessors exist for this trigger. */
  isAvailable?: (context: TriggerPromptContext) => boolean;
  promptForTrigger: (context: TriggerPromptContext) => Promise<TriggerDraft>;
}

function buildPredecessorTrigger(
  { name, repository }: AutomationView,
  location: AutomationLocation,
  triggerKey = 'finished',
): TriggerDraft {
  return repository === null || repository === location.repository
    ? { [triggerKey]: name }
    : { [triggerKey]: name, repository };
}

/** Validates the input with the parser, so that the prompt accepts exactly what a file accepts. */
async function promptForTriggerDraft(
  options: InputOptions,
  buildDraft: (text: string) => TriggerDraft,
): Promise<TriggerDraft> {
  const validate = (text: string) => {
    const parsed = parseAutomationText(
      createAutomationText({ title: 'Draft', by: 'person', triggers: [buildDraft(text.trim())] }),
    );
    const error = parsed.diagnostics.find(({ severity }) => severity === 'error');
    return error?.message ?? { hint: parsed.triggers.map(describeTrigger).join() };
  };
  return buildDraft((await promptForText({ ...options, validate })).trim());
}

const parseCommaList = (text: string): string | string[] =>
  text.includes(',') ? text.trim().split(/\s*,\s*/) : text;

const pickKey = (title: string, prompt: string, descriptions: Record<string, string>): Promise<string> =>
  pickValue(
    title,
    prompt,
    Object.entries(descriptions).map(([label, description]) => ({ label, description, value: label })),
  );

const WEBHOOK_SCHEME_DESCRIPTIONS = {
  token: 'any sender that can set a bearer token',
  github: 'signed by GitHub',
  gitlab: 'sent by GitLab',
  jira: 'signed by Jira',
  standard: 'signed as Standard Webhooks',
};

const GIT_EVENT_DESCRIPTIONS = {
  commit: 'a commit is created',
  tag: 'a tag is created',
  checkout: 'another branch is checked out',
  merge: 'a merge or pull completes',
};

async function promptForTaskTrigger(title: string): Promise<TriggerDraft> {
  const labels = (await vscode.tasks.fetchTasks()).flatMap((task) => getTaskLabels(task).slice(0, 1));
  const choices = [
    ...[...new Set(labels)].map((label) => ({ label, value: label })),
    { label: 'Another task…', value: '' },
  ];
  const task = labels.length > 0 && (await pickValue(title, 'Select a task', choices));
  if (task) return { task };
  return promptForTriggerDraft(
    { title, prompt: 'Enter the task name', placeHolder: 'npm: build' },
    (task) => ({ task }),
  );
}

const hasPredecessors = ({ predecessors }: TriggerPromptContext): boolean => predecessors.length > 0;

const listJoinCandidates = ({ predecessors, location }: TriggerPromptContext): SavedAutomation[] =>
  predecessors.filter(({ repository }) => repository === null || repository === location.repository);

async function promptForJoinTrigger(context: TriggerPromptContext): Promise<TriggerDraft> {
  const quickPick = vscode.window.createQuickPick<Choice<SavedAutomation>>();
  const placeholder = 'Select the automations to wait for';
  Object.assign(quickPick, { title: context.title, placeholder, canSelectMany: true, ignoreFocusOut: true });
  quickPick.items = listJoinCandidates(context).map(toAutomationChoice).map(escapeChoice);
  return waitUntilAccepted(quickPick, () => {
    const names = quickPick.selectedItems.map(({ value }) => value.name);
    if (names.length > 1) return { 'finished-all': names };
    quickPick.title = 'Select at least two automations.';
    return undefined;
  });
}

const TRIGGER_OPTIONS: TriggerOption[] = [
  {
    label: 'After another automation',
    description: 'receives its result',
    icon: 'arrow-right',
    isAvailable: hasPredecessors,
    promptForTrigger: async ({ title, location, predecessors }) =>
      buildPredecessorTrigger(
        await pickAutomation(title, 'Select the previous step', predecessors),
        location,
      ),
  },
  {
    label: 'After several automations',
    description: 'a join: waits for all of them in the same chain',
    icon: 'git-merge',
    isAvailable: (context) => listJoinCandidates(context).length > 1,
    promptForTrigger: promptForJoinTrigger,
  },
  {
    label: 'At a time of day',
    description: 'daily or on specific days',
    icon: 'calendar',
    async promptForTrigger({ title }) {
      const prompt = 'Enter one or more times, separated by commas';
      const timeTrigger = await promptForTriggerDraft({ title, prompt, value: '09:00' }, (text) => ({
        at: parseCommaList(text),
      }));
      const daysOptions = {
        title,
        prompt: 'Enter the days, for example: daily, weekdays, or mon, thu',
        value: 'daily',
      };
      return promptForTriggerDraft(daysOptions, (text) =>
        text === 'daily' ? timeTrigger : { ...timeTrigger, days: parseCommaList(text) },
      );
    },
  },
  {
    label: 'On an interval',
    description: 'every 30m, 2h, 7d',
    icon: 'history',
    promptForTrigger: ({ title }) =>
      promptForTriggerDraft({ title, prompt: 'Enter the interval', placeHolder: '30m, 2h, 7d' }, (every) => ({
        every,
      })),
  },
  {
    label: 'On a cron schedule',
    description: 'for specific months and dates',
    icon: 'watch',
    promptForTrigger: ({ title }) =>
      promptForTriggerDraft(
        { title, prompt: 'Minute, hour, day, month, weekday', placeHolder: '0 9 1 * *' },
        (cron) => ({
          cron,
        }),
      ),
  },
  {
    label: 'When another automation fails',
    description: 'receives the failure reason',
    icon: 'error',
    isAvailable: hasPredecessors,
    promptForTrigger: async ({ title, location, predecessors }) =>
      buildPredecessorTrigger(
        await pickAutomation(title, 'Select the automation to watch', predecessors),
        location,
        'failed',
      ),
  },
  {
    label: 'On a git event',
    description: 'a commit, tag, checkout or merge',
    icon: 'git-commit',
    async promptForTrigger({ title }) {
      const git = await pickKey(title, 'Select an event', GIT_EVENT_DESCRIPTIONS);
      const [refKind, placeHolder] = git === 'tag' ? ['tags', 'v*'] : ['branches', 'release/*'];
      const prompt = `Enter a pattern for ${refKind}, or leave empty to match all`;
      return promptForTriggerDraft({ title, prompt, placeHolder }, (match): TriggerDraft =>
        match ? { git, match } : { git },
      );
    },
  },
  {
    label: 'When files change',
    description: 'simultaneous changes start one run',
    icon: 'files',
    promptForTrigger: ({ title }) =>
      promptForTriggerDraft(
        { title, prompt: 'Enter a glob pattern', placeHolder: 'migrations/**' },
        (changed) => ({ changed }),
      ),
  },
  {
    label: 'When a task ends',
    description: 'a VS Code task, with its exit code',
    icon: 'tools',
    promptForTrigger: ({ title }) => promptForTaskTrigger(title),
  },
  {
    label: 'On a GitHub event',
    description: 'pull requests, issues, workflows, releases',
    icon: 'github',
    promptForTrigger: async ({ title }) => ({
      github: await pickKey(title, 'Select an event', GITHUB_EVENT_DESCRIPTIONS),
    }),
  },
  {
    label: 'On a webhook',
    description: 'an authenticated POST',
    icon: 'plug',
    promptForTrigger: async ({ title }) => ({
      webhook: await pickKey(title, 'Select the authentication scheme', WEBHOOK_SCHEME_DESCRIPTIONS),
    }),
  },
];

/**
 * With `ownFile`, prompts for a trigger to add to that automation. Without it, also offers "Manually" (no trigger).
 */
export async function promptForTriggers(
  app: App,
  title: string,
  location: AutomationLocation,
  ownFile?: string,
): Promise<TriggerDraft[]> {
  // Only a step without a repository can follow another step without a repository.
  const predecessors = (await listSavedAutomations(app)).filter(
    ({ file, repository }) => file !== ownFile && (repository !== null || location.repository === null),
  );
  const choices = TRIGGER_OPTIONS.filter(
    (option) => option.isAvailable?.({ title, location, predecessors }) ?? true,
  ).map((option): Choice<TriggerOption | null> => {
    const { label, description, icon } = option;
    return { label, description, iconPath: new vscode.ThemeIcon(icon), value: option };
  });
  const manualChoice = {
    label: 'Manually',
    description: 'a trigger can be added later',
    iconPath: new vscode.ThemeIcon('play'),
    value: null,
  };
  const option = await pickValue(
    title,
    'Select a trigger',
    ownFile === undefined ? [manualChoice, ...choices] : choices,
  );
  return option ? [await option.promptForTrigger({ title, location, predecessors })] : [];
}
