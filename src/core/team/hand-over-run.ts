import { isSameUser } from '../../definition/assignees.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import { AppError } from '../errors.ts';
import { emailAssignees } from '../notifications/enqueue-notifications.ts';
import type { Actor, Run } from '../run.ts';
import { checkIsPerson, createAlreadyEndedError } from '../runs/validation.ts';
import { canRead, getAnswerDenialReason, getRole } from './permissions.ts';

/** Claims a waiting run (`to` is the actor), hands it over to another member, or releases it (`to` is null). */
export function handOverRun(
  work: UnitOfWork,
  { id, actor, to, note }: { id: string; actor: Actor; to: string | null; note?: string },
): Run {
  const { catalog } = work;
  checkIsPerson(actor, 'answer');
  if (!catalog.team)
    throw new AppError('invalid', 'Only a run on a team server can be claimed or handed over.');
  const run = work.getRun(id);
  const definition = work.getDefinition(run);
  if (run.state !== 'waiting' || !definition) throw createAlreadyEndedError(run);
  const denialReason = getAnswerDenialReason(work, run, { ...definition, selfApproval: true }, actor);
  if (denialReason !== undefined) throw new AppError('forbidden', denialReason);

  const claimedBy = to?.trim().toLowerCase() ?? null;
  if (claimedBy === run.holder) return run;
  const isClaim = isSameUser(claimedBy, actor.name);
  if (isClaim && run.holder !== null && getRole(catalog, run.repository, run.holder)) {
    throw new AppError(
      'conflict',
      `${run.holder} has claimed this run. Release it first; the release is recorded in the timeline.`,
    );
  }
  if (claimedBy !== null && !canRead(catalog, run, claimedBy))
    throw new AppError('invalid', `${claimedBy} is not a member of this project.`);
  if (
    claimedBy !== null &&
    getAnswerDenialReason(work, { ...run, holder: claimedBy }, definition, { name: claimedBy }) !== undefined
  ) {
    throw new AppError(
      'forbidden',
      `${claimedBy} cannot answer this run because they started its chain or completed the previous step.`,
    );
  }
  work.updateRun(run, { holder: claimedBy });
  work.appendTimelineEntry(
    run,
    claimedBy === null ? 'released' : isClaim ? 'claimed' : 'handed over',
    actor,
    [!isClaim && claimedBy && `To ${claimedBy}.`, note].filter(Boolean).join(' ') || null,
  );
  if (claimedBy !== null && !isClaim) {
    work.addAlert('waiting', run);
    emailAssignees(work, run, [claimedBy]);
  }
  return run;
}
