import { isAppError } from '../../../core/errors.ts';
import type { RunRow, TrustRequest } from '../../../protocol/views.ts';
import type { CliCommand } from '../../command.ts';
import type { CliContext } from '../../context.ts';
import { confirmAction } from '../../input/prompts.ts';
import { createYesOption } from '../../options.ts';
import { formatRunLine } from '../../output/runs.ts';
import { toSingleLine } from '../../output/text.ts';
import { formatTrustRequest } from '../../output/trust-request.ts';

interface AllowPlan {
  requests: TrustRequest[];
  apply: () => Promise<RunRow[]>;
}

async function createAutomationPlan(cli: CliContext, automation: string | undefined): Promise<AllowPlan> {
  const cwd = cli.root;
  const requests = await cli.call('automations/unallowed', { automation, cwd });
  // An already allowed version may still have a run held by the loop guard.
  const targets =
    requests.length === 0 && automation !== undefined ? [{ automation, version: undefined }] : requests;
  const allowVersion = (target: (typeof targets)[number]) =>
    cli.call('automations/allow', { automation: target.automation, version: target.version, cwd });
  return { requests, apply: async () => (await Promise.all(targets.map(allowVersion))).flat() };
}

async function createPlan(cli: CliContext, target: string | undefined): Promise<AllowPlan> {
  try {
    return await createAutomationPlan(cli, target);
  } catch (error) {
    if (target === undefined || !isAppError(error) || error.code !== 'not-found') throw error;
    const page = await cli.call('runs/page', { id: target }).catch(() => Promise.reject(error));
    return {
      requests: page.allowance ? [page.allowance] : [],
      apply: async () => [await cli.call('runs/allow', { id: page.run.id })],
    };
  }
}

export const allowCommand: CliCommand = {
  usage: 'allow [automation]',
  summary: 'Allow an automation version to run commands and send notifications',
  details:
    "Allows the current version and releases its held runs. With a run id, allows that run's version. With no argument, allows every automation in this repository.",
  examples: ['yourturn allow build', 'yourturn allow'],
  define: (command, cli) =>
    command
      .addOption(createYesOption())
      .action(async (target: string | undefined, options: { yes?: boolean }) => {
        const { requests, apply } = await createPlan(cli, target && cli.resolveAutomationName(target));
        const description = requests.flatMap((request) => [...formatTrustRequest(request), '']);
        if (!cli.json && requests.length > 0) process.stdout.write(`${description.join('\n')}\n`);
        if (
          !(await confirmAction(options, () =>
            Promise.resolve(requests.length > 0 ? 'Allow this?' : undefined),
          ))
        )
          return;
        const released = await apply();
        const allowed = requests.map(({ automation }) => automation);
        await cli.print({ allowed, released }, () => [
          ...(allowed.length > 0
            ? [`Allowed ${toSingleLine(allowed.join(', '))}.`]
            : released.length > 0
              ? []
              : ['No automations need to be allowed.']),
          ...released.map(formatRunLine),
        ]);
      }),
};
