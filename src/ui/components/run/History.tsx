import type { RunPage, RunRow } from '../../../protocol/views.ts';
import { useController } from '../../controller-client.ts';
import { Button, Section, Time } from '../controls.tsx';
import { RunLink, StateLabel, describeActor, toSentenceCase } from './common.tsx';

export function RunList({ runs, currentRun }: { runs: RunRow[]; currentRun: RunRow }) {
  return (
    <ol class="rows">
      {runs.map((run) => (
        <li key={run.id} aria-current={run.id === currentRun.id ? 'step' : undefined}>
          <StateLabel state={run.state} />
          <span>
            {run.id === currentRun.id ? <strong>{run.title}</strong> : <RunLink run={run} />}
            <span class="muted">
              {run.repository !== currentRun.repository && ` in ${run.repository ?? 'Personal'}`}
              {run.id === currentRun.id && ' · this run'}
              {run.answeredBy && ` · ${describeActor({ ...run.answeredBy, via: undefined })}`}
              {run.superseded && ' · superseded'}
            </span>
          </span>
        </li>
      ))}
    </ol>
  );
}

export function ChainSection({ page }: { page: RunPage }) {
  const controller = useController();
  if (page.chain.length < 2) return null;
  return (
    <Section
      title="Chain"
      tools={
        <Button
          kind="quiet"
          icon="type-hierarchy"
          onClick={() => controller.send('performAction', { action: 'showChain' })}
        >
          Show Chain
        </Button>
      }
    >
      <RunList runs={page.chain} currentRun={page.run} />
    </Section>
  );
}

export function Timeline({ page }: { page: RunPage }) {
  return (
    <Section title="Timeline">
      <ol class="rows">
        {page.timeline.map(({ at, event, actor, detail }, index) => (
          <li key={index}>
            <Time at={at} />
            <span>
              {toSentenceCase(event)}
              <span class="muted">
                {actor && ` · ${describeActor(actor)}`}
                {detail && ` · ${detail}`}
              </span>
            </span>
          </li>
        ))}
      </ol>
    </Section>
  );
}
