import type { DeliveryView } from '../../../protocol/methods/hooks.ts';
import type { CliCommand } from '../../command.ts';
import { parseCount } from '../../options.ts';
import { formatTable } from '../../output/table.ts';
import { type Style, applyStyle, formatHint, formatTimeFromNow, toSingleLine } from '../../output/text.ts';

const STATE_STYLES: Record<DeliveryView['state'], Style> = {
  held: 'yellow',
  pending: 'cyan',
  sent: 'green',
  failed: 'red',
};

const formatDeliveryTable = (rows: DeliveryView[]): Promise<string[]> =>
  formatTable(rows, [
    { heading: 'DELIVERY', value: ({ id }) => id, isOptional: true },
    { heading: 'RUN', value: ({ run }) => run },
    { heading: 'EVENT', value: ({ event }) => event },
    { heading: 'TO', value: ({ channel, target }) => `${channel} ${target}`, isTruncatable: true },
    { heading: 'STATE', value: ({ state }) => state, style: ({ state }) => STATE_STYLES[state] },
    { heading: 'NEXT', value: ({ nextAttemptAt }) => nextAttemptAt && formatTimeFromNow(nextAttemptAt) },
    {
      heading: 'LAST ATTEMPT',
      value: ({ attempts }) => attempts.at(-1)?.detail ?? null,
      isTruncatable: true,
    },
  ]);

const formatDeliveryDetails = ({
  id,
  event,
  channel,
  target,
  state,
  attempts,
  nextAttemptAt,
}: DeliveryView): string[] => [
  `${toSingleLine(`${id}  ${event}, by ${channel} to ${target}`)}  ${applyStyle(STATE_STYLES[state], toSingleLine(state))}`,
  ...attempts.map(({ at, detail }) => `  ${applyStyle('dim', at)}  ${toSingleLine(detail)}`),
  ...(nextAttemptAt ? [`  Next attempt ${formatTimeFromNow(nextAttemptAt)}.`] : []),
];

function formatDeliveryHints(rows: DeliveryView[]): string[] {
  const retryable = rows.find(({ state, attempts }) => state !== 'sent' && attempts.length > 0);
  return [
    ...(retryable ? [formatHint('Retry now', `deliveries --retry ${retryable.id}`)] : []),
    ...(rows.some(({ state }) => state === 'held')
      ? [formatHint('Release held notifications', 'allow')]
      : []),
  ];
}

export const deliveriesCommand: CliCommand = {
  usage: 'deliveries [run]',
  summary: 'List notifications, newest first',
  details: 'For one run, every attempt is shown.',
  examples: [
    'yourturn deliveries',
    'yourturn deliveries k3f9',
    'yourturn deliveries --retry msg_1767225600000000',
  ],
  define: (command, cli) =>
    command
      .option('--limit <n>', 'maximum number of deliveries', parseCount, 50)
      .option('--retry <delivery>', 'retry this delivery now')
      .action(async (id: string | undefined, { limit, retry }: { limit: number; retry?: string }) => {
        if (retry !== undefined) {
          await cli.call('deliveries/retry', { delivery: retry });
          return cli.print({ retrying: retry }, () => [
            `Retrying ${toSingleLine(retry)}.`,
            formatHint('Check the result', 'deliveries'),
          ]);
        }
        const rows = await cli.call('deliveries/list', { id, limit });
        await cli.print(rows, async () =>
          rows.length === 0
            ? ['No notifications.']
            : [
                ...(id === undefined ? await formatDeliveryTable(rows) : rows.flatMap(formatDeliveryDetails)),
                ...formatDeliveryHints(rows),
              ],
        );
      }),
};
