import { AppError } from '../../../core/errors.ts';
import type { CliCommand } from '../../command.ts';
import { createDatabaseOption } from '../../options.ts';
import { formatTable } from '../../output/table.ts';
import { toSingleLine } from '../../output/text.ts';

interface MemberOptions {
  database: string;
  repository?: string;
  admin?: boolean;
}

const USAGE =
  'Use one of: member add <email> --repository R, remove <email> --repository R, revoke <email>, list.';

export const memberCommand: CliCommand = {
  usage: 'member <action> [email]',
  summary: "Add, remove or list a team server's members",
  details:
    "`add` prints a new token once; run it again to change a role. `revoke` invalidates all of a member's tokens and closes their connections.",
  examples: [
    'yourturn member add lead@example.com --repository acme/api --admin --database postgres://db/yourturn',
    'yourturn member list --database postgres://db/yourturn',
  ],
  define: (command, cli) =>
    command
      .option('--repository <owner/name>', 'the project')
      .option('--admin', 'grant permission to push and to stop any run')
      .addOption(createDatabaseOption().makeOptionMandatory())
      .action(
        async (action: string, email: string | undefined, { database, repository, admin }: MemberOptions) => {
          // oxlint-disable-next-line no-restricted-imports -- Uses the database directly, since no member may exist yet.
          const { MemberAdmin } = await import('../../../runner/team-server/members.ts');
          await MemberAdmin.withDatabase(database, async (members) => {
            if (action === 'list' && email === undefined) {
              const rows = await members.list(repository);
              const columns = (['repository', 'email', 'role'] as const).map((key) => ({
                heading: key.toUpperCase(),
                value: (row: (typeof rows)[number]) => row[key],
              }));
              return cli.print(rows, () => (rows.length > 0 ? formatTable(rows, columns) : ['No members.']));
            }
            if (action === 'revoke' && email !== undefined) {
              await members.revokeTokens(email);
              return cli.print({ email }, () => [`Revoked the tokens of ${toSingleLine(email)}.`]);
            }
            if (email === undefined || repository === undefined || !['add', 'remove'].includes(action))
              throw new AppError('invalid', USAGE);
            if (action === 'remove') {
              await members.remove(email, repository);
              return cli.print({ email, repository }, () => [
                toSingleLine(`Removed ${email} from ${repository}.`),
              ]);
            }
            const added = await members.add(email, repository, admin ? 'admin' : 'member');
            return cli.print(added, () => [added.token]);
          });
        },
      ),
};
