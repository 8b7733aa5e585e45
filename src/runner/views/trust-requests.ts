import type { VersionedFiles } from '../../core/records.ts';
import type { Run } from '../../core/run.ts';
import { getVersionedFiles, requiresAllow } from '../../core/runs/versions.ts';
import { type AutomationFile, type AutomationRef, getAutomationKey } from '../../definition/catalog.ts';
import type { Definition } from '../../definition/types.ts';
import type { TrustRequest } from '../../protocol/views.ts';
import type { Session } from '../../store/database.ts';
import { readRecord } from '../../store/records.ts';

const DIFF_TIMEOUT_MS = 200;

export async function isUnallowed(session: Session, entry: AutomationFile): Promise<boolean> {
  if (!entry.definition || !requiresAllow(entry, entry.definition)) return false;
  return (
    (await readRecord(session, { kind: 'allowed', owner: getAutomationKey(entry), key: entry.version })) ===
    undefined
  );
}

const readVersionedFiles = (
  session: Session,
  version: string | null | undefined,
): Promise<VersionedFiles | undefined> =>
  readRecord(session, { kind: 'covered', owner: version ?? '', key: '' });

async function createPatch(before: string, after: string): Promise<string> {
  const { structuredPatch } = await import('diff');
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: DIFF_TIMEOUT_MS });
  // If the diff exceeds `DIFF_TIMEOUT_MS`, show all of `after` as added.
  if (!patch) return after.replace(/^/gm, '+');
  return patch.hunks.flatMap((hunk) => [`@@ line ${hunk.newStart} @@`, ...hunk.lines]).join('\n');
}

async function buildTrustRequest(
  session: Session,
  automation: AutomationRef,
  version: string,
  definition: Definition,
  files: VersionedFiles | undefined,
): Promise<TrustRequest> {
  const state = await readRecord(session, {
    kind: 'automation',
    owner: getAutomationKey(automation),
    key: '',
  });
  const lastAllowedFiles = await readVersionedFiles(session, state?.lastAllowed);
  const [before, after] = [
    { ...lastAllowedFiles?.own, ...lastAllowedFiles?.named },
    { ...files?.own, ...files?.named },
  ];
  const changedPaths = Object.keys({ ...after, ...before }).filter((path) => before[path] !== after[path]);
  const escalate = definition.deadline?.escalate;
  return {
    automation: automation.name,
    scope: automation.scope,
    version,
    execution: definition.execution ?? null,
    agent: definition.agent ?? null,
    sends: [
      ...definition.notify.map(({ channel, target, on }) => `${channel} to ${target} when ${on.join(', ')}`),
      ...(escalate === undefined ? [] : [`email to ${escalate} when overdue`]),
    ],
    files: Object.keys(after),
    isUpdate: lastAllowedFiles !== undefined,
    changes: await Promise.all(
      changedPaths.map(async (path) => ({
        path,
        patch: await createPatch(before[path] ?? '', after[path] ?? ''),
      })),
    ),
  };
}

export async function getAutomationTrustRequest(
  session: Session,
  entry: AutomationFile,
): Promise<TrustRequest | undefined> {
  if (!entry.definition || !(await isUnallowed(session, entry))) return undefined;
  return buildTrustRequest(session, entry, entry.version, entry.definition, getVersionedFiles(entry));
}

export async function getRunTrustRequest(
  session: Session,
  run: Run,
  definition: Definition | undefined,
): Promise<TrustRequest | null> {
  if (!definition || run.version === null || (run.hold !== 'unallowed' && !run.withholds)) return null;
  return buildTrustRequest(
    session,
    run,
    run.version,
    definition,
    await readVersionedFiles(session, run.version),
  );
}
