import { isAssigned } from '../assignees.ts';
import type { AutomationFile, Catalog } from '../catalog.ts';
import { getPredecessors } from '../graph/chain-graph.ts';
import { formatList, quoteText } from '../suggest.ts';
import type { AnswererKey, Diagnostic } from '../types.ts';

/** Lists the keys that make the step require someone other than `user`, each with a message. */
function listTeamRequirements(
  { name, definition }: AutomationFile,
  user: string,
): { key: AnswererKey; message: string }[] {
  if (!definition) return [];
  const { assignees, approvals, selfApproval } = definition;
  const causes: [AnswererKey, string | false][] = [
    [
      'assignees',
      !isAssigned(definition, user) && `is assigned to ${formatList(assignees, 'or')}, and you are ${user}`,
    ],
    ['approvals', approvals > 1 && `requires approvals from ${approvals} different people`],
    [
      'self-approval',
      !selfApproval && 'cannot be answered by the user who started the chain or completed the previous step',
    ],
  ];
  return causes.flatMap(([key, cause]) =>
    cause
      ? {
          key,
          message: `${quoteText(name)} ${cause}. The chain needs another user, which requires a team server.`,
        }
      : [],
  );
}

export function checkAssignees(entry: AutomationFile, user: string): Diagnostic[] {
  return listTeamRequirements(entry, user).flatMap(({ key, message }): Diagnostic[] => {
    const range = entry.answerers?.[key];
    return range ? [{ ...range, severity: 'warning', code: 'needs-others', message }] : [];
  });
}

/**
 * Returns why `user` cannot complete a chain from `entry` alone, or null. Uses the closest step that requires another
 * user.
 */
export function getTeamRequiredReason(catalog: Catalog, entry: AutomationFile, user: string): string | null {
  const reasons = catalog.memoize(`others ${user}`, () => {
    const reasonsByStep = new Map<AutomationFile, string>();
    for (const step of catalog.listAllEntries()) {
      const [requirement] = listTeamRequirements(step, user);
      if (requirement) reasonsByStep.set(step, requirement.message);
    }
    for (const [step, message] of reasonsByStep)
      for (const predecessor of getPredecessors(catalog, step))
        if (!reasonsByStep.has(predecessor)) reasonsByStep.set(predecessor, message);
    return reasonsByStep;
  });
  return reasons.get(entry) ?? null;
}
