import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { type GitConfig, getOriginLabel } from './git.ts';
import { JsonFile } from './json-file.ts';

export const checkoutRegistrySchema = z.object({
  repositories: z.array(
    z.object({
      id: z.string(),
      label: z.string(),
      origin: z.optional(z.string()),
      remotes: z.array(z.string()),
    }),
  ),
  checkouts: z.array(
    z.object({
      id: z.string(),
      repository: z.string(),
      path: z.string(),
      /** Unchanged when the directory is moved or renamed. */
      identity: z.string(),
      commonDir: z.optional(z.string()),
      /** The last `PATH` used in this checkout, for commands that start while no client is connected. */
      searchPath: z.optional(z.string()),
      /** A forgotten checkout stays listed, so that its history is restored if it is registered again. */
      forgotten: z.optional(z.boolean()),
    }),
  ),
});

export type CheckoutRegistry = z.infer<typeof checkoutRegistrySchema>;
export type RegisteredCheckout = CheckoutRegistry['checkouts'][number];

export const openCheckoutRegistry = (home: string): JsonFile<CheckoutRegistry> =>
  new JsonFile(path.join(home, 'checkouts.json'), checkoutRegistrySchema, {
    repositories: [],
    checkouts: [],
  });

export function getDirectoryIdentity(directory: string): string | undefined {
  const stats = statSync(directory, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.ino}-${stats.birthtimeNs}`;
}

/** Derives the id from `seed`, so that a repository has the same id on every machine. */
function generateUniqueId(seed: string, existingItems: { id: string }[]): string {
  const id = createHash('sha256').update(seed).digest('hex').slice(0, 12);
  return existingItems.some((item) => item.id === id) ? generateUniqueId(id, existingItems) : id;
}

const isSameAddress = (a: string | undefined, b: string | undefined): boolean =>
  a !== undefined && a.toLowerCase() === b?.toLowerCase();

export const findRepositoryByOrigin = (
  registry: CheckoutRegistry,
  origin: string | undefined,
): CheckoutRegistry['repositories'][number] | undefined =>
  registry.repositories.find((candidate) => isSameAddress(candidate.origin, origin));

export interface RegistrationResult {
  registry: CheckoutRegistry;
  checkout: RegisteredCheckout;
  /** The id of a repository that was merged into the checkout's repository, and whose history must be moved. */
  mergedRepositoryId: string | undefined;
}

/** Finds or adds the checkout and the repository for the directory `root`. */
export function registerCheckout(
  previousRegistry: CheckoutRegistry,
  root: string,
  gitConfig: GitConfig,
): RegistrationResult {
  const registry = structuredClone(previousRegistry);
  const identity = getDirectoryIdentity(root) ?? '';
  const findRepository = (id: string | undefined) =>
    registry.repositories.find((candidate) => candidate.id === id);
  const checkoutByIdentity = registry.checkouts.find(
    (candidate) =>
      candidate.identity === identity &&
      (candidate.path === root || getDirectoryIdentity(candidate.path) !== identity),
  );
  const checkoutByPath = registry.checkouts.find((candidate) => candidate.path === root);
  const registeredOrigin = findRepository(checkoutByPath?.repository)?.origin;
  const isOtherClone =
    gitConfig.origin !== undefined &&
    registeredOrigin !== undefined &&
    !isSameAddress(registeredOrigin, gitConfig.origin);
  const existing = checkoutByIdentity ?? (isOtherClone ? undefined : checkoutByPath);

  const sibling = registry.checkouts.find(
    (candidate) =>
      gitConfig.commonDir !== undefined &&
      candidate.commonDir === gitConfig.commonDir &&
      candidate !== checkoutByPath,
  );
  const currentRepository = findRepository((existing ?? sibling)?.repository);
  const isOnlyClone = registry.checkouts.every(
    (candidate) =>
      candidate.repository !== currentRepository?.id ||
      candidate === existing ||
      candidate.commonDir === gitConfig.commonDir ||
      !getDirectoryIdentity(candidate.path),
  );
  // A clone whose origin changes keeps its history, unless other clones still use the old origin.
  const followsOrigin =
    gitConfig.origin === undefined || currentRepository?.origin === undefined || isOnlyClone;
  let repository =
    findRepositoryByOrigin(registry, gitConfig.origin) ?? (followsOrigin ? currentRepository : undefined);
  if (!repository) {
    repository = {
      id: generateUniqueId(gitConfig.origin?.toLowerCase() ?? root, registry.repositories),
      label: '',
      remotes: [],
    };
    registry.repositories.push(repository);
  }
  const { id } = repository;
  const mergedRepositoryId =
    currentRepository && currentRepository !== repository && currentRepository.origin === undefined
      ? currentRepository.id
      : undefined;

  const checkout = existing ?? {
    id: generateUniqueId(root, registry.checkouts),
    repository: id,
    path: root,
    identity,
  };
  Object.assign(checkout, {
    repository: id,
    path: root,
    identity,
    commonDir: gitConfig.commonDir,
    forgotten: undefined,
  });
  if (!existing) registry.checkouts.push(checkout);
  if (checkoutByPath && checkoutByPath !== checkout)
    Object.assign(checkoutByPath, { path: '', commonDir: undefined, forgotten: true });

  const isPrimary =
    registry.checkouts.find(
      (candidate) =>
        candidate.repository === id && !candidate.forgotten && getDirectoryIdentity(candidate.path),
    ) === checkout;
  if (!isSameAddress(repository.origin, gitConfig.origin))
    repository.origin = gitConfig.origin ?? repository.origin;
  repository.remotes = [
    ...new Set([...(isOnlyClone && currentRepository ? [] : repository.remotes), ...gitConfig.remotes]),
  ];
  repository.label =
    getOriginLabel(repository.origin) ?? (isPrimary ? path.basename(root) : repository.label);
  return {
    registry:
      mergedRepositoryId === undefined ? registry : mergeRepositories(registry, mergedRepositoryId, id),
    checkout,
    mergedRepositoryId,
  };
}

export function mergeRepositories(
  registry: CheckoutRegistry,
  sourceId: string,
  targetId: string,
): CheckoutRegistry {
  return {
    repositories: registry.repositories.filter(({ id }) => id !== sourceId),
    checkouts: registry.checkouts.map((candidate) =>
      candidate.repository === sourceId ? { ...candidate, repository: targetId } : candidate,
    ),
  };
}
