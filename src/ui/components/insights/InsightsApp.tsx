import type { ComponentChildren } from 'preact';
import { useController } from '../../controller-client.ts';
import { OUTCOME_CATEGORIES, type Report, type ReportRow } from '../../messages/charts.ts';
import { Button, Icon, Section } from '../controls.tsx';

const PERIOD_DAYS = [7, 30, 90, null];
const HIDDEN_WHEN_ZERO_OUTCOMES = ['skipped', 'ran', 'failed', 'open'];

const toPercent = (part: number, total: number): number => (total > 0 ? (100 * part) / total : 0);

function Bar({ parts, total }: { parts: [name: string, amount: number][]; total: number }) {
  return (
    <div class="bar" aria-hidden="true">
      {parts.map(
        ([name, amount]) =>
          amount > 0 && (
            <span key={name} class={`fill ${name}`} style={{ width: `${toPercent(amount, total)}%` }} />
          ),
      )}
    </div>
  );
}

interface TableProps {
  title: string;
  rows: ReportRow[];
  headers: ComponentChildren;
  renderCells: (row: ReportRow) => ComponentChildren;
}

function Table({ title, rows, headers, renderCells }: TableProps) {
  return (
    <Section title={title}>
      <div class="table" role="group" aria-label={title} tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th>Automation</th>
              {headers}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.key}>
                <th scope="row">
                  {row.name} <span class="muted">· {row.about}</span>
                </th>
                {renderCells(row)}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}

function DurationTable({ rows }: { rows: ReportRow[] }) {
  const totalMs = rows.reduce((sum, { total }) => sum + total.ms, 0);
  return (
    <Table
      title="Time by automation"
      rows={rows}
      headers={
        <>
          <th class="chart">Time spent</th>
          <th>Share</th>
          <th>Total</th>
          <th>Median wait</th>
          <th title="90% of runs waited no longer than this">p90 wait</th>
        </>
      }
      renderCells={({ total, median, p90 }) => (
        <>
          <td class="chart">
            <Bar parts={[['time', total.ms]]} total={totalMs} />
          </td>
          <td>{Math.round(toPercent(total.ms, totalMs))}%</td>
          <td>{total.text}</td>
          <td>{median?.text ?? '–'}</td>
          <td>{p90?.text ?? '–'}</td>
        </>
      )}
    />
  );
}

function OutcomeTable({ rows }: { rows: ReportRow[] }) {
  const outcomes = OUTCOME_CATEGORIES.filter(
    ([name]) => !HIDDEN_WHEN_ZERO_OUTCOMES.includes(name) || rows.some(({ counts }) => counts[name] > 0),
  );
  return (
    <Table
      title="Run outcomes"
      rows={rows}
      headers={
        <>
          <th class="chart">Outcomes</th>
          <th>Runs</th>
          {outcomes.map(([name, label]) => (
            <th key={name}>
              <span class={`swatch fill ${name}`} />
              {label}
            </th>
          ))}
        </>
      }
      renderCells={({ counts, runs, fixed }) => (
        <>
          <td class="chart">
            <Bar parts={outcomes.map(([name]) => [name, counts[name]])} total={runs} />
          </td>
          <td>{runs.toLocaleString()}</td>
          {outcomes.map(([name]) => (
            <td key={name}>
              {counts[name] === 0 ? <span class="muted">–</span> : counts[name].toLocaleString()}
              {name === 'people' && fixed > 0 && <span class="muted"> ({fixed} fixed)</span>}
            </td>
          ))}
        </>
      )}
    />
  );
}

export function InsightsApp({ report: { days, rows } }: { report: Report }) {
  const controller = useController();
  const selectPeriod = (period: number | null) => controller.send('setPeriod', { days: period });
  return (
    <>
      <header class="chart-head">
        <h1>Insights</h1>
        <div class="tools" role="group" aria-label="Period">
          {PERIOD_DAYS.map((period) => (
            <button
              key={period}
              type="button"
              class={period === days ? 'primary' : 'secondary'}
              aria-pressed={period === days}
              onClick={() => selectPeriod(period)}
            >
              {period === null ? 'All time' : `${period} days`}
            </button>
          ))}
        </div>
      </header>
      {rows.length > 0 ? (
        <>
          <DurationTable rows={rows} />
          <OutcomeTable rows={rows} />
          <p class="muted footnote">
            “By people” counts runs that a person approved or submitted. Wait times include runs answered by a
            deadline and exclude runs answered by a rule.
          </p>
        </>
      ) : (
        <div class="empty">
          <Icon name="graph" />
          <h2>{days === null ? 'No runs yet' : `No runs in the last ${days} days`}</h2>
          <p class="muted">
            Once steps have run, this page shows where chains wait, and what people, deadlines and rules
            decided.
          </p>
          <div class="tools">
            <Button kind="primary" onClick={() => controller.send('runNow', {})}>
              Run Now
            </Button>
            {days !== null && <Button onClick={() => selectPeriod(null)}>Show All Time</Button>}
          </div>
        </div>
      )}
    </>
  );
}
