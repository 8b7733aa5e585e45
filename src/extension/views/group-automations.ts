import { PERSONAL, normalizeName } from '../../definition/catalog.ts';
import type { StepKind } from '../../definition/step-kinds.ts';
import type { AutomationView } from '../../protocol/views.ts';
import { formatAutomationTitle } from '../../presentation/format.ts';
import type { Overview } from '../runner-client.ts';
import type { GroupNode } from './tree-nodes.ts';

export interface AutomationFilter {
  by?: StepKind;
  state?: AutomationView['state'];
  text?: string;
}

function matchesFilter(automation: AutomationView, { by, state, text = '' }: AutomationFilter): boolean {
  const { title, name, repository, triggers } = automation;
  const searchText = normalizeName([title, name, repository, ...triggers].join(' '));
  const terms = normalizeName(text).split(/\s+/);
  return (
    (by === undefined || by === automation.by) &&
    (state === undefined || state === automation.state) &&
    terms.every((term) => searchText.includes(term))
  );
}

const getDeletedRank = ({ state }: AutomationView): number => Number(state === 'deleted');

/**
 * Orders the groups: this window's repositories, personal automations, other repositories. Omits empty groups, except
 * a team repository before its first push.
 */
export function groupAutomations(
  { repositories, automations }: Overview,
  filter: AutomationFilter = {},
): GroupNode[] {
  // "Step 2" comes before "Step 10".
  const collator = new Intl.Collator(undefined, { numeric: true });
  const visibleAutomations = automations
    .filter((automation) => matchesFilter(automation, filter))
    .toSorted(
      (a, b) =>
        getDeletedRank(a) - getDeletedRank(b) ||
        collator.compare(formatAutomationTitle(a), formatAutomationTitle(b)),
    );
  const orderedRepositories = [
    ...repositories.filter((repository) => repository.current),
    undefined,
    ...repositories.filter((repository) => !repository.current),
  ];
  return orderedRepositories
    .map((repository): GroupNode => {
      const scope = repository?.id ?? PERSONAL;
      const label = repository?.label ?? 'Personal';
      return {
        type: 'group',
        scope,
        label,
        repository,
        automations: visibleAutomations.filter((automation) => automation.scope === scope),
      };
    })
    .filter(
      (group) =>
        group.automations.length > 0 ||
        (group.repository?.team && !automations.some(({ scope }) => scope === group.scope)),
    );
}
