import type { ArchiveDependencies } from '../archive/export-import.ts';
import { agentHandlers } from './agents.ts';
import { answerHandlers } from './answers.ts';
import { createArchiveHandlers } from './archive.ts';
import { type AskDependencies, createAskHandlers } from './asks.ts';
import { attachmentHandlers } from './attachments.ts';
import { type AutomationDependencies, createAutomationHandlers } from './automations.ts';
import { type BranchDependencies, createBranchHandlers } from './branches.ts';
import { caseHandlers } from './cases.ts';
import { chainHandlers } from './chains.ts';
import { type EventDependencies, createEventHandlers } from './events.ts';
import { type HookDependencies, createHookHandlers } from './hooks.ts';
import { repositoryHandlers } from './repositories.ts';
import type { Handlers } from './request-context.ts';
import { type RunCommandDependencies, createRunCommandHandlers } from './run-commands.ts';
import { type RunQueryDependencies, createRunQueryHandlers } from './run-queries.ts';
import { type SessionDependencies, createSessionHandlers } from './session.ts';
import { type TeamDependencies, createTeamHandlers } from './teams.ts';

export type HandlerDependencies = SessionDependencies &
  AskDependencies &
  AutomationDependencies &
  RunCommandDependencies &
  RunQueryDependencies &
  BranchDependencies &
  EventDependencies &
  HookDependencies &
  ArchiveDependencies &
  TeamDependencies;

/** Fails to compile if a method of the registry has no handler. */
export const createHandlers = (dependencies: HandlerDependencies): Handlers => ({
  ...createSessionHandlers(dependencies),
  ...createAskHandlers(dependencies),
  ...agentHandlers,
  ...repositoryHandlers,
  ...createAutomationHandlers(dependencies),
  ...createRunCommandHandlers(dependencies),
  ...createRunQueryHandlers(dependencies),
  ...answerHandlers,
  ...attachmentHandlers,
  ...createBranchHandlers(dependencies),
  ...chainHandlers,
  ...caseHandlers,
  ...createEventHandlers(dependencies),
  ...createHookHandlers(dependencies),
  ...createArchiveHandlers(dependencies),
  ...createTeamHandlers(dependencies),
});
