import { AppError } from '../../core/errors.ts';
import { type Catalog, normalizeName } from '../../definition/catalog.ts';
import { SMTP_SECRET_NAME, getSecretName } from '../notifications/targets.ts';

// On a team server, a secret belongs to one project and is stored as `owner/name/NAME`, a form that automations
// cannot use.

interface NamedSecret {
  name: string;
  value: string;
}

export const isUnscopedSecret = (name: string): boolean =>
  !name.includes('/') && normalizeName(name) !== SMTP_SECRET_NAME;

/** Returns the stored name for `inputName`. The project prefix is optional if the server has only one project. */
export function qualifySecretName({ repositories }: Catalog, inputName: string): string {
  const slashIndex = inputName.lastIndexOf('/');
  const [project, name] = [inputName.slice(0, Math.max(slashIndex, 0)), inputName.slice(slashIndex + 1)];
  if (normalizeName(name) === SMTP_SECRET_NAME) {
    if (slashIndex < 0) return name;
    throw new AppError(
      'invalid',
      `All projects send mail through one server. Name its secret ${name}, without a project prefix.`,
    );
  }
  const matches = repositories.filter(
    ({ label }) => slashIndex < 0 || normalizeName(label) === normalizeName(project),
  );
  if (matches.length === 1) return `${matches[0]?.label}/${name}`;
  const example = `${repositories[0]?.label ?? 'acme/api'}/${name}`;
  throw slashIndex < 0
    ? new AppError(
        'invalid',
        `A team server's secret belongs to one project. Add the project prefix, as in ${example}.`,
      )
    : new AppError('not-found', `Project "${project}" not found. Add a member to it first.`);
}

/** Copies each unscoped secret to the projects that use it, or to all projects if none does. */
export function assignUnscopedSecrets(
  { repositories, checkouts }: Catalog,
  secrets: NamedSecret[],
): NamedSecret[] {
  const usesSecret = (project: string, name: string): boolean =>
    checkouts
      .filter(({ repository }) => repository === project)
      .flatMap(({ entries }) => entries.flatMap(({ definition }) => definition?.notify ?? []))
      .some((rule) => normalizeName(getSecretName(rule) ?? '') === normalizeName(name));
  return secrets.flatMap(({ name, value }) => {
    if (!isUnscopedSecret(name) || repositories.length === 0) return { name, value };
    const referencingProjects = repositories.filter(({ id }) => usesSecret(id, name));
    return (referencingProjects.length > 0 ? referencingProjects : repositories).map(({ label }) => ({
      name: `${label}/${name}`,
      value,
    }));
  });
}
