import path from 'node:path';
import { isRunOpen } from '../../core/run.ts';
import { isSentBackBy } from '../../core/runs/answer-run.ts';
import { getRepositoryLabel } from '../../core/runs/expression-context.ts';
import type { RunCapabilities } from '../../core/runs/run-capabilities.ts';
import { getRunFields } from '../../core/runs/validation.ts';
import { PERSONAL } from '../../definition/catalog.ts';
import type { RunPage } from '../../protocol/views.ts';
import type { Session } from '../../store/database.ts';
import { listRuns, readTimeline } from '../../store/lists.ts';
import { loadRuns } from '../../store/queries.ts';
import { AUTOMATIONS_DIRECTORY, getPersonalDirectory } from '../../workspace/paths.ts';
import { findRepositoryRoot, getRunBranch } from '../execution/worktrees/branches.ts';
import { buildBranchName } from '../execution/worktrees/prepare-working-tree.ts';
import { findWorktreePath } from '../execution/worktrees/worktree-manager.ts';
import { toChainStatusView, toRunRow, toRunRows, toRunView } from '../views/run-views.ts';
import { getRunTrustRequest } from '../views/trust-requests.ts';
import type { RequestContext } from './request-context.ts';

const MAX_PAGE_CHAIN_RUNS = 100;

function getPagePaths(
  context: RequestContext,
  home: string,
  { run, definition, file, earlier }: RunCapabilities,
): RunPage['paths'] {
  const catalog = context.catalogProvider.cachedCatalog;
  const checkout = findRepositoryRoot(catalog, run);
  // An agent's branch, whether new or continued from the previous round, is stored on the run only when it stops.
  const activeBranches =
    run.state === 'running' ? [buildBranchName(run), run.review && earlier[0]?.branch] : [];
  const worktrees = [run.branch, ...activeBranches, getRunBranch(run)].map(
    (branch) => branch && checkout && findWorktreePath(home, checkout, branch),
  );
  const root = worktrees.find(Boolean) ?? checkout ?? null;
  const personalDirectory = run.scope === PERSONAL ? getPersonalDirectory(home) : null;
  const rootDirectory = root ?? personalDirectory;
  const automationsDirectory = personalDirectory ?? (root && path.join(root, AUTOMATIONS_DIRECTORY));
  const base =
    definition?.bodyPath === undefined
      ? automationsDirectory
      : rootDirectory && path.dirname(path.join(rootDirectory, definition.bodyPath));
  return { root, base, file: file ?? null, bodyPath: definition?.bodyPath };
}

export async function buildRunPage(
  context: RequestContext,
  home: string,
  inspectRun: (session: Session) => Promise<RunCapabilities>,
): Promise<RunPage> {
  const {
    inspection,
    chain,
    later,
    timeline,
    allowance: trustRequest,
  } = await context.engine.database.read(async (session) => {
    const inspected = await inspectRun(session);
    const { run } = inspected;
    return {
      inspection: inspected,
      allowance: await getRunTrustRequest(session, run, inspected.definition),
      chain: await listRuns(session, { chain: run.chain, limit: MAX_PAGE_CHAIN_RUNS }),
      later: isRunOpen(run)
        ? []
        : await loadRuns(session, { type: 'since', chain: run.chain, after: run.seq }),
      timeline: await readTimeline(session, run),
    };
  });
  const { run, definition, draft, actions, next, answerDenialReason, sendBack, destinations } = inspection;
  const earlier = await Promise.all(inspection.earlier.map((earlierRun) => toRunView(context, earlierRun)));
  return {
    run: await toRunView(context, run),
    template: definition?.body ?? '',
    values: run.values,
    fields: getRunFields(run, definition),
    labels: inspection.labels,
    actions,
    draft: draft ?? null,
    allowance: trustRequest,
    execution: definition?.execution ?? null,
    earlier: earlier[0] ?? null,
    rounds: earlier.filter(({ round }) => round < run.round),
    notYours: answerDenialReason,
    approvals: { needed: definition?.approvals ?? 1, names: run.votes.map(({ name }) => name) },
    deadline: definition?.deadline ?? null,
    sendBack,
    destinations,
    agent: definition?.agent ?? null,
    asks: inspection.asks.map((askRun) => ({
      ...toRunRow(context.catalogProvider.cachedCatalog, askRun),
      task: askRun.ask?.task ?? null,
    })),
    expected: inspection.replayed
      ? { summary: inspection.replayed.summary, fields: inspection.replayed.fields }
      : null,
    standing: toChainStatusView(inspection.chainStatus),
    next: next.map(({ step, entry, title, caveat }) => ({
      automation: step.name,
      repository: getRepositoryLabel(context.catalogProvider.cachedCatalog, step.repository),
      title,
      by: entry?.by ?? 'person',
      caveat,
    })),
    started: toRunRows(
      context,
      later.filter(
        (laterRun) =>
          (laterRun.parents.includes(run.id) && laterRun.state !== 'not-selected') ||
          isSentBackBy(run, laterRun),
      ),
    ),
    chain: toRunRows(context, chain.toReversed()),
    timeline: timeline.map((entry) => ({ ...entry, at: new Date(entry.at).toISOString() })),
    paths: getPagePaths(context, home, inspection),
  };
}
