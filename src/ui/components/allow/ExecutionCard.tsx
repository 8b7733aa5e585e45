import { AGENT_NAMES, CHANGE_MODE_DESCRIPTIONS } from '../../../definition/agent-labels.ts';
import type { AgentSettings, Execution } from '../../../definition/types.ts';
import { CopyButton } from '../controls.tsx';
import { VerbatimText } from './VerbatimText.tsx';

interface ExecutionCardProps {
  title: string;
  execution: Execution;
  agent?: AgentSettings | null;
}

/** Read-only mode can be enforced only for a `preset` CLI. */
const describeWriteAccess = ({ preset, changes }: AgentSettings): string =>
  `${CHANGE_MODE_DESCRIPTIONS[changes]}${!preset && changes === 'none' ? ' (not enforced for a custom program)' : ''}`;

/** Shows the script and settings of a command or agent step. */
export function ExecutionCard({ title, execution: { run, shell, cwd, env }, agent }: ExecutionCardProps) {
  const settings = [
    ['Agent', agent?.preset && AGENT_NAMES[agent.preset]],
    ['Model', agent?.model],
    ['May change', agent ? describeWriteAccess(agent) : undefined],
    ['Shell', shell],
    ['Directory', cwd],
    ...Object.entries(env).map(([name, value]) => [`$${name}`, value]),
  ].filter(([, value]) => value !== undefined);
  return (
    <div class="card">
      <div class="card-head">
        <span>{title}</span>
        {run !== undefined && <CopyButton text={run} />}
      </div>
      <div class="card-body">
        {run !== undefined && (
          <pre class="exact">
            <VerbatimText text={run.replace(/\n$/, '')} />
          </pre>
        )}
        {settings.length > 0 && (
          <dl class="facts">
            {settings.map(([name = '', value = '']) => (
              <div key={name}>
                <dt>
                  <VerbatimText text={name} />
                </dt>
                <dd class="exact">
                  <VerbatimText text={value} />
                </dd>
              </div>
            ))}
          </dl>
        )}
      </div>
    </div>
  );
}
