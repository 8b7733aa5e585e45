import type { CliCommand } from '../command.ts';
import { askCommand } from './agents/ask-person.ts';
import { caseCommand } from './agents/cases.ts';
import { taskCommand } from './agents/set-task-status.ts';
import { allowCommand } from './automations/allow-automation.ts';
import { checkCommand } from './automations/check-automations.ts';
import { newCommand } from './automations/create-automation.ts';
import { listCommand } from './automations/list-automations.ts';
import { deleteCommand, pauseCommand, renameCommand, resumeCommand } from './automations/management.ts';
import { exportCommand, importCommand } from './data/export-import.ts';
import { forgetCommand } from './data/forget-checkout.ts';
import { deliveriesCommand } from './notifications/list-deliveries.ts';
import { secretCommand } from './notifications/secrets.ts';
import { webhookCommand } from './notifications/show-webhook.ts';
import {
  approveCommand,
  rejectCommand,
  sendBackCommand,
  skipCommand,
  submitCommand,
} from './runs/answers.ts';
import { chainCommand, logsCommand, showCommand } from './runs/details.ts';
import { dismissCommand, inboxCommand, snoozeCommand } from './runs/inbox.ts';
import { rerunCommand, runCommand, stopCommand, waitCommand } from './runs/lifecycle.ts';
import { runsCommand } from './runs/list-runs.ts';
import { statsCommand } from './runs/show-stats.ts';
import { shutdownCommand, statusCommand } from './server/runner-control.ts';
import { serveCommand } from './server/start-server.ts';
import { lspCommand, mcpCommand } from './server/stdio-servers.ts';
import { claimCommand, handOverCommand } from './teams/assignment.ts';
import { connectCommand, disconnectCommand } from './teams/connection.ts';
import { memberCommand } from './teams/members.ts';
import { pushCommand } from './teams/push-automations.ts';

/** All commands, keyed by their heading in the help. */
export const COMMANDS: Record<string, CliCommand[]> = {
  'Your turn:': [inboxCommand, showCommand, submitCommand, allowCommand, snoozeCommand, dismissCommand],
  'Reviews:': [approveCommand, skipCommand, sendBackCommand, rejectCommand],
  'Runs:': [
    runCommand,
    runsCommand,
    chainCommand,
    statsCommand,
    waitCommand,
    logsCommand,
    stopCommand,
    rerunCommand,
  ],
  'Automations:': [
    newCommand,
    listCommand,
    checkCommand,
    pauseCommand,
    resumeCommand,
    renameCommand,
    deleteCommand,
    lspCommand,
  ],
  'Agents and scripts:': [askCommand, mcpCommand, taskCommand, caseCommand],
  'Webhooks and notifications:': [webhookCommand, deliveriesCommand, secretCommand],
  'Teams:': [connectCommand, disconnectCommand, pushCommand, claimCommand, handOverCommand, memberCommand],
  'Data and the runner:': [
    exportCommand,
    importCommand,
    forgetCommand,
    statusCommand,
    serveCommand,
    shutdownCommand,
  ],
};
