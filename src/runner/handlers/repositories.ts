import { AppError } from '../../core/errors.ts';
import type { repositoryMethods } from '../../protocol/methods/repositories.ts';
import { describeRepositories } from '../../workspace/overview.ts';
import { findProjectRoot } from '../../workspace/paths.ts';
import { openCheckouts } from './find-automation.ts';
import type { Handlers } from './request-context.ts';

export const repositoryHandlers: Handlers<typeof repositoryMethods> = {
  async 'repositories/list'(context, { folders: directories = [] }) {
    const checkoutIds = await openCheckouts(context, directories);
    return describeRepositories(context.catalogProvider.getCatalog(), checkoutIds);
  },

  'repositories/forget'({ catalogProvider }, { cwd, repository }) {
    const root = cwd === undefined ? undefined : findProjectRoot(cwd);
    const registry = catalogProvider.checkoutRegistry;
    const selected = registry.checkouts.filter(
      (checkout) => !checkout.forgotten && (checkout.path === root || checkout.repository === repository),
    );
    if (selected.length === 0)
      throw new AppError(
        'not-found',
        `${root ?? `Repository "${repository}"`} is not a registered checkout.`,
      );
    catalogProvider.saveCheckoutRegistry({
      ...registry,
      checkouts: registry.checkouts.map((checkout) =>
        selected.includes(checkout) ? { ...checkout, forgotten: true } : checkout,
      ),
    });
    return { forgotten: selected.map((checkout) => checkout.path) };
  },
};
