import { cpus } from 'node:os';
import { createTestEnvironment } from '../test/support/test-environment.ts';
import type { BenchmarkSection, Measurement } from './measure.ts';
import { benchmarkCli } from './sections/cli.ts';
import { benchmarkCommands } from './sections/commands.ts';
import { benchmarkEditor } from './sections/editor.ts';
import { benchmarkBaseline } from './sections/floor.ts';
import { benchmarkHistory } from './sections/history.ts';
import { benchmarkIdle } from './sections/idle.ts';
import { benchmarkInsights } from './sections/insights.ts';
import { benchmarkLanguageServer } from './sections/language.ts';
import { benchmarkMcp } from './sections/mcp.ts';
import { benchmarkPeers } from './sections/peers.ts';
import { benchmarkReviews } from './sections/reviews.ts';
import { benchmarkScale } from './sections/scale.ts';
import { benchmarkSubmit } from './sections/submit.ts';
import { benchmarkTeam } from './sections/team.ts';
import { benchmarkTriggers } from './sections/triggers.ts';
import { benchmarkWebhooks } from './sections/webhooks.ts';

const SECTIONS: Record<string, BenchmarkSection> = {
  floor: benchmarkBaseline,
  submit: benchmarkSubmit,
  history: benchmarkHistory,
  cli: benchmarkCli,
  scale: benchmarkScale,
  reviews: benchmarkReviews,
  insights: benchmarkInsights,
  idle: benchmarkIdle,
  commands: benchmarkCommands,
  mcp: benchmarkMcp,
  webhooks: benchmarkWebhooks,
  triggers: benchmarkTriggers,
  language: benchmarkLanguageServer,
  team: benchmarkTeam,
  editor: benchmarkEditor,
  peers: benchmarkPeers,
};

function toTableRow(section: string, { name, value, unit, atMost, atLeast }: Measurement): string[] {
  const measured = `${Number(value.toPrecision(3))} ${unit}`;
  if (atLeast !== undefined)
    return [section, name, measured, `≥ ${atLeast} ${unit}`, value >= atLeast ? 'met' : 'missed'];
  if (atMost === undefined) return [section, name, measured, '', ''];
  return [section, name, measured, `≤ ${atMost} ${unit}`, value <= atMost ? 'met' : 'missed'];
}

function printTable(headings: string[], rows: string[][]): void {
  const widths = headings.map((_, column) =>
    Math.max(...[headings, ...rows].map((row) => row[column]!.length)),
  );
  for (const cells of [headings, widths.map((width) => '-'.repeat(width)), ...rows]) {
    console.log(`| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`);
  }
}

async function main(requestedSections: string[]): Promise<void> {
  const unknownSection = requestedSections.find((name) => !Object.hasOwn(SECTIONS, name));
  if (unknownSection) {
    console.error(
      `Section "${unknownSection}" not found. Available sections: ${Object.keys(SECTIONS).join(', ')}.`,
    );
    process.exit(2);
  }
  const rows: string[][] = [];
  for (const name of requestedSections.length > 0 ? requestedSections : Object.keys(SECTIONS)) {
    console.error(`Measuring ${name}…`);
    const testEnv = createTestEnvironment();
    const measurements = await SECTIONS[name]!(testEnv).finally(() => testEnv.close());
    rows.push(...measurements.map((measurement) => toTableRow(name, measurement)));
  }
  console.log(`\nNode ${process.version}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}\n`);
  printTable(['Section', 'Figure', 'Measured', 'Target', 'Result'], rows);
}

void main(process.argv.slice(2));
