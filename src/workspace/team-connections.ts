import path from 'node:path';
import * as z from 'zod/mini';
import { type Repository, matchesRepository } from '../definition/catalog.ts';
import { JsonFile } from './json-file.ts';

const stringSchema = z.string();
const projectSchema = z.object({
  id: stringSchema,
  label: stringSchema,
  role: z.enum(['member', 'admin']),
  members: z.array(stringSchema),
});
const connectionsSchema = z.object({
  servers: z.array(
    z.object({
      url: stringSchema,
      token: stringSchema,
      member: stringSchema,
      projects: z.array(projectSchema),
    }),
  ),
});

export type Connections = z.infer<typeof connectionsSchema>;

/** Opens the file that lists the user's team servers and their tokens. */
export const openConnections = (home: string): JsonFile<Connections> =>
  new JsonFile(path.join(home, 'teams.json'), connectionsSchema, { servers: [] });

export const readProjects = (home: string): z.infer<typeof projectSchema>[] =>
  openConnections(home).data.servers.flatMap(({ projects }) => projects);

/** Returns the project that corresponds to the local `repository`. */
export function findMatchingProject<Project extends { label: string }>(
  projects: Project[],
  repository: Repository | undefined,
): Project | undefined {
  const matchingProjects = projects.filter(({ label }) => repository && matchesRepository(repository, label));
  return matchingProjects.find(({ label }) => label === repository?.label) ?? matchingProjects[0];
}
