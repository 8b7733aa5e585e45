import type { CliCommand } from '../../command.ts';
import {
  type AnswerOptions,
  addTextOptions,
  createDestinationOption,
  createFieldOption,
  sendAnswer,
} from './send-answer.ts';

export const approveCommand: CliCommand = {
  usage: 'approve <run>',
  summary: 'Approve a review and continue the chain',
  examples: [
    'yourturn approve k3f9',
    'yourturn approve k3f9 --to Ship',
    'yourturn approve k3f9 --fixed -m "Corrected the version." --field version=1.4.1',
  ],
  define: (command, cli) =>
    addTextOptions(command, 'the note')
      .option('--fixed', 'record that you corrected the work; requires a note')
      .addOption(createDestinationOption())
      .addOption(createFieldOption())
      .action((id: string, options: AnswerOptions & { fixed?: boolean }) => {
        const { fixed, to, field: fields } = options;
        return sendAnswer(cli, id, options, (note) =>
          cli.call('runs/approve', { id, note, fixed, to, fields }),
        );
      }),
};

export const rejectCommand: CliCommand = {
  usage: 'reject <run>',
  summary: 'Reject a review and close the chain permanently',
  details: "A reason is required. The chain's open runs stop, and its runs cannot be rerun.",
  examples: ['yourturn reject k3f9 -m "We are not shipping this."'],
  define: (command, cli) =>
    addTextOptions(command, 'the reason').action((id: string, options: AnswerOptions) =>
      sendAnswer(cli, id, options, (note) => cli.call('runs/reject', { id, note })),
    ),
};

export const sendBackCommand: CliCommand = {
  usage: 'send-back <run>',
  summary: 'Rerun an earlier step with your feedback',
  details: 'Feedback is required. All steps after that step also run again.',
  examples: [
    'yourturn send-back k3f9 -m "The migration is missing."',
    'yourturn send-back k3f9 --to draft -F feedback.md',
  ],
  define: (command, cli) =>
    addTextOptions(command, 'the feedback')
      .option('--to <step>', 'the target step, if not the default')
      .action((id: string, options: AnswerOptions) =>
        sendAnswer(cli, id, options, (note) => cli.call('runs/sendBack', { id, note, to: options.to })),
      ),
};

export const skipCommand: CliCommand = {
  usage: 'skip <run>',
  summary: 'Skip a review and continue the chain',
  examples: ['yourturn skip k3f9 -m "Only a typo changed."'],
  define: (command, cli) =>
    addTextOptions(command, 'the note')
      .addOption(createDestinationOption())
      .addOption(createFieldOption())
      .action((id: string, options: AnswerOptions) =>
        sendAnswer(cli, id, options, (note) =>
          cli.call('runs/skip', { id, note, to: options.to, fields: options.field }),
        ),
      ),
};

export const submitCommand: CliCommand = {
  usage: 'submit <run>',
  summary: 'Answer a waiting run and start the next steps',
  details: 'The response is optional Markdown, and is stored byte for byte.',
  examples: [
    'yourturn submit k3f9 -m "Tagged v1.4.0."',
    'git log --oneline v1.3.0.. | yourturn submit k3f9 -F -',
    'yourturn submit k3f9 --field version=1.4.0 --field regions=eu --field regions=us',
  ],
  define: (command, cli) =>
    addTextOptions(command, 'the response')
      .addOption(createFieldOption())
      .action((id: string, options: AnswerOptions) =>
        sendAnswer(cli, id, options, (response) =>
          cli.call('runs/submit', { id, response, fields: options.field }),
        ),
      ),
};
