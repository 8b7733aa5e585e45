import { type Catalog, canShareData, normalizeName } from '../../../definition/catalog.ts';
import type { Environment } from '../../../workspace/environment.ts';

export const PUBLIC_API_URL = 'https://api.github.com';

/** The GitHub settings of one environment. `token` is only ever sent to the `api` of the same environment. */
export interface Credentials {
  api: string;
  token: string | undefined;
}

export interface RepositoryAccess {
  api: string;
  token: string;
  /** `owner/name` */
  repository: string;
}

export const readCredentials = (environment: Environment): Credentials => ({
  api: environment.GITHUB_API_URL?.trim().replace(/\/+$/, '') || PUBLIC_API_URL,
  token: environment.GH_TOKEN?.trim() || environment.GITHUB_TOKEN?.trim() || undefined,
});

/** A host without a dot is an SSH configuration alias, which may point to GitHub. */
const PUBLIC_HOST_PATTERN = /^(?:(?:ssh\.|www\.)?github\.com(?:-[\w-]+)?|[^.]+)$/;
const REPOSITORY_PATTERN = /^[\w-]+\/(?!\.+$)[\w.-]+$/;

/** Returns `configuredRepository`, or else the path part of `origin`, which has the form `host/path`. */
export const resolveRepositoryName = (
  configuredRepository: string | undefined,
  origin: string | undefined,
): string | undefined =>
  configuredRepository ?? (origin?.startsWith('/') ? undefined : origin?.slice(origin.indexOf('/') + 1));

/**
 * A team server's token can read all its projects, but `project` may watch another only if all its members belong to
 * that one too.
 */
export function checkProjectAccess(
  catalog: Catalog,
  project: string,
  configuredRepository = '',
): { problem: string } | undefined {
  const watchedProject = catalog.repositories.find(
    ({ label }) => normalizeName(label) === normalizeName(configuredRepository),
  );
  return watchedProject && !canShareData(catalog.team, watchedProject.id, project)
    ? {
        problem: `${configuredRepository} is not watched, because not all of this project's members belong to it.`,
      }
    : undefined;
}

/** Returns the API URL and token for a trigger's repository, or the reason that it cannot be accessed. */
export function resolveAccess(
  configuredRepository: string | undefined,
  origin: string | undefined,
  { api, token: environmentToken }: Credentials,
  editorToken: string | undefined,
): RepositoryAccess | { problem: string } {
  const repository = resolveRepositoryName(configuredRepository, origin);
  const host = origin?.split('/', 1)[0] ?? '';
  const token = api === PUBLIC_API_URL ? (editorToken ?? environmentToken) : environmentToken;
  if (repository === undefined)
    return {
      problem:
        'The repository has no origin to watch on GitHub. Add "repository: owner/name" to the trigger.',
    };
  if (!REPOSITORY_PATTERN.test(repository))
    return { problem: `"${repository}" is not a GitHub repository. Write it as owner/name.` };
  if (configuredRepository === undefined && api === PUBLIC_API_URL && !PUBLIC_HOST_PATTERN.test(host))
    return { problem: `The origin is on ${host}. For GitHub Enterprise, set GITHUB_API_URL and GH_TOKEN.` };
  if (!URL.canParse(api) || !/^https?:\/\/[^@]*$/.test(api))
    return { problem: 'GITHUB_API_URL must be an http(s) URL without credentials.' };
  if (token === undefined) {
    const hint =
      api === PUBLIC_API_URL ? 'Sign in to GitHub in the editor, or set GH_TOKEN.' : 'Set GH_TOKEN.';
    return { problem: `GitHub is not being watched because no token is available. ${hint}` };
  }
  // Otherwise the invalid-header error from `fetch` would contain `token`.
  if (!/^[!-~]+$/.test(token)) return { problem: 'The GitHub token contains invalid characters.' };
  return { api, token, repository };
}
