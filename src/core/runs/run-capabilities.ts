import { isSameUser } from '../../definition/assignees.ts';
import { type AutomationFile, getAutomationKey } from '../../definition/catalog.ts';
import { evaluatePlaceholders } from '../../definition/expressions/evaluate.ts';
import { toPredecessor } from '../../definition/graph/chain-graph.ts';
import { STEP_TRAITS, isAgentStep, isProcessStep } from '../../definition/step-kinds.ts';
import type { Definition, Field } from '../../definition/types.ts';
import { replacePlaceholders } from '../../markdown/placeholders.ts';
import { type ChainStatus, computeChainStatus } from '../chains/chain-status.ts';
import { getLanes } from '../chains/joins.ts';
import { type SuccessorStep, getSuccessorSteps } from '../chains/successors.ts';
import { buildRecordQuery, buildRunQuery } from '../engine/store-query.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import type { Case } from '../records.ts';
import { resolveDestination } from '../reviews/destinations.ts';
import { supportsReject } from '../reviews/reject-run.ts';
import { findSendBackTarget, getSendBackCount, listSendBackTargets } from '../reviews/send-back.ts';
import type { Actor, Draft, Run } from '../run.ts';
import { canManage, getAnswerDenialReason } from '../team/permissions.ts';
import { canRerun, getRerunDenialReason, resolveCurrentStep } from './rerun-step.ts';
import { buildRun, createChain, getInvalidFileReason, isPaused, startRun } from './start-run.ts';
import { isAllowed } from './versions.ts';

export type RunAction =
  | 'submit'
  | 'approve'
  | 'send-back'
  | 'reject'
  | 'stop'
  | 'rerun'
  | 'snooze'
  | 'dismiss'
  | 'allow'
  | 'save-case'
  | 'claim'
  | 'release'
  | 'hand-over';

export interface SendBackOptions {
  limit: number;
  /** Nearest first. Empty if there is no step to send back to. */
  targets: { automation: string; title: string; count: number; isDefault: boolean }[];
}

export interface Destination {
  label: string;
  to: string;
  isPaused: boolean;
}

/** Labels by run id: `inputs` for the run itself, and `fields` for each of its previous runs. */
export type FieldLabels = Record<string, Pick<Field, 'name' | 'label'>[]>;

export interface RunCapabilities {
  run: Run;
  definition: Definition | undefined;
  labels: FieldLabels;
  draft: Draft | undefined;
  /** The runs that this run supersedes, newest first. */
  earlier: Run[];
  actions: RunAction[];
  /** The reason that the actor cannot answer the waiting run, or null. */
  answerDenialReason: string | null;
  sendBack: SendBackOptions | null;
  destinations: Destination[];
  /** The steps that an answer would start. `caveat` is the reason that one might not start. */
  next: (SuccessorStep & { title: string; caveat: string | null })[];
  chainStatus: ChainStatus;
  asks: Run[];
  replayed: Case | undefined;
  /** The current path of the automation file. */
  file: string | undefined;
}

const MAX_EARLIER_ROUNDS = 10;

/** Fills in only `chain.input` placeholders, because no other value is known before the successor starts. */
function getSuccessorTitle(work: UnitOfWork, run: Run, { step, entry }: SuccessorStep): string {
  const title = entry?.title ?? step.name;
  const values = evaluatePlaceholders([title], { chain: { input: work.getChain(run).input } });
  return replacePlaceholders(
    title,
    (expression) =>
      (/^chain\.input\.\w+$/.test(expression) ? values[expression]?.slice(0, 100) : undefined) ??
      `{{ ${expression} }}`,
  );
}

function getFieldLabels(work: UnitOfWork, run: Run): FieldLabels {
  const toLabels = (fields: Field[] = []): FieldLabels[string] =>
    fields.map(({ name, label }) => ({ name, label }));
  const ids = (run.previous?.lanes ?? (run.previous ? [run.previous] : [])).map(({ id }) => id);
  work.prefetch(ids.map(buildRunQuery));
  const previousRuns = ids.flatMap((id) => work.findRun(id) ?? []);
  work.prefetch(
    previousRuns.flatMap(({ version }) => (version === null ? [] : buildRecordQuery('definition', version))),
  );
  return Object.fromEntries([
    [run.id, toLabels(work.getDefinition(run)?.inputs)],
    ...previousRuns.map(
      (previousRun) => [previousRun.id, toLabels(work.getDefinition(previousRun)?.fields)] as const,
    ),
  ]);
}

function getSuccessorCaveat(work: UnitOfWork, run: Run, successor: SuccessorStep): string | null {
  const { step, entry, triggers } = successor;
  if (isPaused(work, step)) return 'paused';
  if (!entry) return 'file not found';
  if (!entry.definition) return 'file has errors';
  const lanes = triggers.flatMap((trigger) =>
    trigger.kind === 'finished-all' ? getLanes(work, run.chain, successor, trigger.automations) : [],
  );
  const pendingLanes = lanes.filter(
    ({ latestRun }) =>
      latestRun !== run && latestRun?.state !== 'done' && latestRun?.state !== 'not-selected',
  );
  if (pendingLanes.length > 0)
    return `once ${pendingLanes.map(({ name }) => name).join(' and ')} ${pendingLanes.length > 1 ? 'are' : 'is'} done too`;
  if (isProcessStep(entry.definition) && !isAllowed(work, entry)) return 'held until you allow it';
  const conditions = triggers.flatMap((trigger) => trigger.if ?? []);
  if (conditions.length === triggers.length) return `if ${conditions.join(' or ')}`;
  return entry.definition.skipIf === undefined ? null : `skipped if ${entry.definition.skipIf}`;
}

function getSendBackOptions(work: UnitOfWork, run: Run, definition: Definition): SendBackOptions | null {
  if (!definition.sendBack) return null;
  const defaultTarget = findSendBackTarget(work, run, definition);
  const targets = listSendBackTargets(work, run).map((target) => ({
    automation: target.name,
    title: target.title,
    count: getSendBackCount(work, target),
    isDefault: target === defaultTarget,
  }));
  return { limit: definition.sendBack.limit, targets };
}

function listSupersededRuns(work: UnitOfWork, run: Run): Run[] {
  const runs: Run[] = [];
  for (
    let id = run.supersedes;
    id !== null && runs.length < MAX_EARLIER_ROUNDS;
    id = runs.at(-1)?.supersedes ?? null
  )
    runs.push(work.getRun(id));
  return runs;
}

/**
 * Returns the actions, destinations and labels of a run for `actor`, using the same checks as the commands.
 * Read-only.
 */
export function getRunCapabilities(
  work: UnitOfWork,
  { id, actor }: { id: string; actor: Actor },
): RunCapabilities {
  const run = work.getRun(id);
  const definition = work.getDefinition(run);
  const { entry } = resolveCurrentStep(work.catalog, run);
  const waitingDefinition = run.state === 'waiting' ? definition : undefined;
  const answerDenialReason =
    (waitingDefinition && getAnswerDenialReason(work, run, waitingDefinition, actor)) ?? null;
  const canAnswer = waitingDefinition !== undefined && answerDenialReason === null;
  const hasVoted = run.votes.some(({ name }) => isSameUser(name, actor.name));
  const sendBack = waitingDefinition ? getSendBackOptions(work, run, waitingDefinition) : null;
  const isTeamRun = work.catalog.team !== undefined;
  const isManager = canManage(work, run, actor);
  const actionAvailability: [RunAction, boolean][] = [
    [STEP_TRAITS[run.by].answerAction ?? 'submit', canAnswer && !hasVoted],
    [
      'send-back',
      canAnswer && sendBack !== null && sendBack.targets.some(({ count }) => count < sendBack.limit),
    ],
    ['reject', canAnswer && supportsReject(waitingDefinition)],
    ['claim', isTeamRun && canAnswer && run.holder === null],
    ['release', isTeamRun && canAnswer && run.holder !== null],
    ['hand-over', isTeamRun && canAnswer],
    ['allow', isManager && (run.state === 'held' || run.withholds)],
    ['save-case', isAgentStep(run) && run.state === 'done' && run.replay === null],
    ['stop', isManager && run.endedAt === null],
    ['snooze', run.endedAt === null && run.inInbox && (!isTeamRun || canAnswer || isManager)],
    [
      'rerun',
      entry !== undefined && getRerunDenialReason(work, run) === undefined && canRerun(work, run, actor),
    ],
    ['dismiss', run.endedAt !== null && run.inInbox],
  ];
  const destinations = waitingDefinition?.destinations ?? [];
  const successors =
    run.endedAt === null && !run.ask && run.replay === null && destinations.length === 0
      ? getSuccessorSteps(work, run, 'finished')
      : [];
  return {
    run,
    definition,
    labels: getFieldLabels(work, run),
    draft: work.getRecord('draft', run.id),
    earlier: listSupersededRuns(work, run),
    actions: actionAvailability.filter(([, isAvailable]) => isAvailable).map(([action]) => action),
    answerDenialReason,
    sendBack,
    destinations: destinations.map((destination) => ({
      ...destination,
      isPaused: isPaused(work, resolveDestination(work, run, destination.to).step),
    })),
    next: successors.map((step) => ({
      ...step,
      title: getSuccessorTitle(work, run, step),
      caveat: getSuccessorCaveat(work, run, step),
    })),
    asks: work.getRunsById(run.agent?.asks ?? []),
    replayed: run.replay === null ? undefined : work.getRecord('case', getAutomationKey(run), run.replay),
    chainStatus: computeChainStatus(work, run),
    file: entry?.path,
  };
}

interface PreviewCommand {
  entry: AutomationFile;
  actor: Actor;
  /** The id of a run whose input and previous steps the preview reuses. */
  like: string | undefined;
}

/** Previews the run that the current file would create. Executed only as a query, so nothing is stored. */
export function previewRun(
  work: UnitOfWork,
  { entry, actor, like: sampleRunId }: PreviewCommand,
): RunCapabilities {
  if (!entry.definition) throw new AppError('invalid', getInvalidFileReason(entry));
  const sampleRun = sampleRunId === undefined ? undefined : work.getRun(sampleRunId);
  const chain = sampleRun?.chain === sampleRun?.id ? undefined : sampleRun?.chain;
  const checkout = entry.checkout ?? sampleRun?.checkout ?? null;
  const step = toPredecessor(work.catalog, entry);
  const run = buildRun(work, {
    step,
    entry,
    checkout,
    chain,
    input: sampleRun?.input,
    previous: sampleRun?.previous,
  });
  run.review = sampleRun?.review ?? null;
  if (chain === undefined) createChain(work, run, entry, actor, []);
  startRun(work, run, entry, { actor, detail: 'Preview' });
  return { ...getRunCapabilities(work, { id: run.id, actor }), actions: [] };
}
