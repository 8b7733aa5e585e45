import type { Actor, RunState } from '../../../core/run.ts';
import type { Field, Json } from '../../../definition/types.ts';
import type { RunRow } from '../../../protocol/views.ts';
import { useController } from '../../controller-client.ts';
import type { PathOrigin } from '../../messages/run.ts';
import { Button, Icon } from '../controls.tsx';
import { PlainText } from '../markdown/Markdown.tsx';

const STATE_ICONS: Record<RunState, string> = {
  waiting: 'circle-large-outline',
  held: 'shield',
  queued: 'watch',
  running: 'sync',
  done: 'pass',
  failed: 'error',
  stopped: 'stop-circle',
  rejected: 'circle-slash',
  'sent-back': 'reply',
  'not-selected': 'dash',
};
const VIA_LABELS = {
  editor: 'in the editor',
  cli: 'from the command line',
  mcp: 'through MCP',
  socket: 'through the socket',
};

/** Converts a kebab-case `name` to sentence case: `sent-back` becomes "Sent back". */
export const toSentenceCase = (name: string): string =>
  name.charAt(0).toUpperCase() + name.slice(1).replaceAll('-', ' ');

export function describeActor({ kind, name, via }: Actor): string {
  if (kind !== 'person') return kind === 'rule' ? `a rule (${name})` : 'the deadline';
  return via ? `${name} ${VIA_LABELS[via]}` : name;
}

const OUTCOME_LABELS = {
  approved: 'Approved',
  fixed: 'Approved with a fix',
  skipped: 'Skipped, not checked,',
};

/** Describes a run's outcome and the person, deadline or rule that decided it. */
export function describeOutcome({ state, outcome, answeredBy }: RunRow): string {
  const label = outcome ? OUTCOME_LABELS[outcome] : toSentenceCase(state);
  if (!answeredBy) return label;
  if (answeredBy.kind === 'person') return `${label} by ${describeActor(answeredBy)}`;
  return `${outcome ? 'Advanced' : label} automatically by ${describeActor(answeredBy)}`;
}

export function StateLabel({ state, label = toSentenceCase(state) }: { state: RunState; label?: string }) {
  return (
    <span class={`state ${state}`}>
      <Icon name={STATE_ICONS[state]} />
      {label}
    </span>
  );
}

export function RunLink({ run }: { run: Pick<RunRow, 'id' | 'title'> }) {
  const controller = useController();
  return (
    <Button kind="link" onClick={() => controller.send('openRun', { id: run.id })}>
      {run.title}
    </Button>
  );
}

/**
 * A link that opens `file` beside the page. Agents often report absolute paths, which are shown relative to `root`.
 */
export function FileLink({ file, origin, root }: { file: string; origin: PathOrigin; root?: string | null }) {
  const controller = useController();
  const isUnderRoot = root && file.startsWith(root) && /[\\/]/.test(file.charAt(root.length));
  const name = isUnderRoot ? file.slice(root.length + 1) : file;
  const target = name.replace(/[%#?:]/g, encodeURIComponent);
  return (
    <Button kind="link" onClick={() => controller.send('openLink', { target, origin })}>
      {name}
    </Button>
  );
}

export function formatFieldValue(value: Json): string {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (Array.isArray(value)) return value.map(formatFieldValue).join(', ');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Lists `values` by name, using the label from `fields` where there is one. */
export function PropertyList({
  values,
  fields = [],
}: {
  values: Record<string, Json | undefined>;
  fields?: Pick<Field, 'name' | 'label'>[];
}) {
  const entries = Object.entries(values);
  if (entries.length === 0) return null;
  return (
    <dl class="facts">
      {entries.map(([name, value = '']) => (
        <div key={name}>
          <dt>{fields.find((field) => field.name === name)?.label ?? name}</dt>
          <dd>
            <PlainText text={formatFieldValue(value)} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
