import type { Delivery } from '../../core/records.ts';
import type { Json, NotifyEvent } from '../../definition/types.ts';

type NotificationContent = Pick<Delivery, 'run' | 'event' | 'data'>;

const HEADINGS: Record<NotifyEvent, string> = {
  waiting: 'Waiting',
  overdue: 'Overdue',
  done: 'Done',
  failed: 'Failed',
  stopped: 'Stopped',
  rejected: 'Rejected',
};

const MAX_SUBJECT_LENGTH = 200;
/** Slack rejects a block of more than 3,000 characters. */
const MAX_SLACK_BLOCK_LENGTH = 2900;

function formatValue(value: Json | undefined): string {
  if (value === null || value === undefined) return '';
  if (Array.isArray(value)) return value.map(formatValue).join(', ');
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

const toJsonObject = (value: Json | undefined): Record<string, Json> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {};

/** Truncates `text` to `maxLength` without splitting a surrogate pair or an HTML entity. */
const truncateText = (text: string, maxLength: number): string =>
  text.length <= maxLength ? text : `${text.slice(0, maxLength).replace(/(&\w{0,3}|\p{Surrogate})$/u, '')}…`;

const formatLabeledValues = (values: Record<string, Json | undefined>): string =>
  Object.entries(values)
    .flatMap(([label, value]) => (formatValue(value) === '' ? [] : `${label}: ${formatValue(value)}`))
    .join('\n');

/** Builds the human-readable subject and paragraphs of a notification. */
export function composeMessage({ run, event, data }: NotificationContent): {
  subject: string;
  paragraphs: string[];
} {
  const title = formatValue(data.title).replace(/[\s\p{Cc}]+/gu, ' ');
  const paragraphs = [
    formatValue(data.reason),
    formatValue(data.summary),
    formatLabeledValues({ ...toJsonObject(data.fields) }),
    formatLabeledValues({
      Note: data.note,
      Automation: data.automation,
      Repository: data.repository,
      'Answered by': toJsonObject(data.answeredBy).name,
      Due: data.endedAt ? null : data.dueAt,
      Details: `yourturn show ${run}`,
    }),
  ];
  return {
    subject: truncateText(`${HEADINGS[event]}: ${title}`, MAX_SUBJECT_LENGTH),
    paragraphs: paragraphs.map((text) => text.trim()).filter(Boolean),
  };
}

const escapeSlackText = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Uses only plain text, so that user content cannot mention a channel or disguise a link. */
export function buildSlackMessage(content: NotificationContent) {
  const { subject, paragraphs } = composeMessage(content);
  return {
    text: escapeSlackText(subject),
    mrkdwn: false,
    parse: 'none',
    unfurl_links: false,
    unfurl_media: false,
    blocks: [subject, ...paragraphs].map((text) => ({
      type: 'section',
      text: {
        type: 'plain_text',
        text: truncateText(escapeSlackText(text), MAX_SLACK_BLOCK_LENGTH),
        emoji: false,
      },
    })),
  };
}
