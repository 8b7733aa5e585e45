import { RpcSocket } from '../../../protocol/rpc-socket.ts';
import { getSocketPath } from '../../../protocol/socket-path.ts';
import type { CliCommand } from '../../command.ts';
import { formatKeyValues } from '../../output/table.ts';

export const shutdownCommand: CliCommand = {
  usage: 'shutdown',
  summary: 'Stop the runner; waiting runs are kept',
  details: 'The next command, or an open editor window, starts it again.',
  examples: ['yourturn shutdown'],
  define: (command, cli) =>
    command.action(async () => {
      // The socket closes when the runner exits. Waiting for that keeps the next command from connecting to a
      // stopping runner.
      const socket = await RpcSocket.open(getSocketPath(cli.home));
      const stopped = socket !== undefined;
      try {
        if (stopped)
          await cli.connect({ start: false, getDirectories: () => [] }).call('runner/shutdown', {});
        await socket?.closed;
      } finally {
        socket?.close();
      }
      await cli.print({ stopped }, () => [
        stopped ? 'The runner has stopped.' : 'The runner is not running.',
      ]);
    }),
};

export const statusCommand: CliCommand = {
  usage: 'status',
  summary: "Show the runner's pid, version and socket",
  examples: ['yourturn status', 'yourturn status --json | jq -r .socket'],
  define: (command, cli) =>
    command.action(async () => {
      const runner = await cli.call('runner/status', {});
      await cli.print(runner, () =>
        formatKeyValues([
          ['pid', String(runner.pid)],
          ['version', `${runner.version} (${runner.hash})`],
          ['socket', runner.socket],
          ['home', runner.home],
          ['lifetime', runner.serving ? 'until it is stopped' : 'while it has clients or work'],
        ]),
      );
    }),
};
