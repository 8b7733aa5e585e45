import * as z from 'zod/mini';

// The members of GitHub's responses that events use. Parsing drops all others.

const optionalString = z.nullish(z.string());
export const user = z.object({ login: z.string() });
const optionalUser = z.nullish(user);
const branch = z.object({ ref: z.string(), sha: z.string() });

const issue = z.object({
  number: z.int(),
  title: z.string(),
  body: optionalString,
  html_url: z.string(),
  user: optionalUser,
  labels: z.array(z.union([z.string(), z.object({ name: optionalString })])),
  created_at: z.string(),
  updated_at: z.string(),
  pull_request: z.optional(z.object({})),
});
export const pull = z.extend(issue, {
  head: branch,
  base: branch,
  draft: z.optional(z.boolean()),
  merged_at: optionalString,
});

export const issues = z.array(issue);
export const pulls = z.array(pull);
export const teams = z.array(z.object({ id: z.int() }));

export const issueEvents = z.array(
  z.object({
    id: z.number(),
    event: z.string(),
    created_at: z.string(),
    actor: optionalUser,
    issue: z.nullish(issue),
    label: z.optional(z.object({ name: optionalString })),
    requested_reviewer: optionalUser,
    requested_team: z.nullish(z.object({ id: z.int(), slug: z.string() })),
  }),
);

export const reviews = z.array(
  z.object({
    id: z.number(),
    user: optionalUser,
    body: optionalString,
    state: z.string(),
    html_url: z.string(),
    submitted_at: optionalString,
  }),
);

const workflowRun = z.object({
  id: z.number(),
  name: optionalString,
  path: optionalString,
  display_title: optionalString,
  run_attempt: z.optional(z.int()),
  conclusion: optionalString,
  head_branch: optionalString,
  head_sha: z.string(),
  html_url: z.string(),
  actor: optionalUser,
  created_at: z.string(),
  updated_at: z.string(),
});
export const workflowRuns = z.pipe(
  z.object({ workflow_runs: z.array(workflowRun) }),
  z.transform((page) => page.workflow_runs),
);

export const releases = z.array(
  z.object({
    id: z.number(),
    name: optionalString,
    body: optionalString,
    tag_name: z.string(),
    target_commitish: z.string(),
    html_url: z.string(),
    author: optionalUser,
    draft: z.boolean(),
    prerelease: z.boolean(),
    published_at: optionalString,
  }),
);

export type Issue = z.infer<typeof issue>;
export type PullRequest = z.infer<typeof pull>;
export type IssueEvent = z.infer<typeof issueEvents>[number];
