import * as z from 'zod/mini';
import { type Method, methods } from '../../src/protocol/methods';
import { TEAM_METHODS } from '../../src/protocol/team-offer';

type Schema = z.core.JSONSchema._JSONSchema;

const ABOUT = {
  run: 'A run, by `id`',
  project: 'A project, by `scope`',
  admin: 'A project, by `scope`; for its admins',
  either: 'What it names: a run or a project',
  all: 'All your projects',
};
/** A server ignores paths on the caller's machine. */
const PATHS = new Set(['cwd', 'folders']);

function typeOf(schema: Schema | Schema[] | undefined): string {
  if (typeof schema !== 'object' || Array.isArray(schema)) return 'any';
  const choices = schema.enum?.map((it) => JSON.stringify(it)) ?? schema.anyOf?.map(typeOf);
  if (choices) return choices.join(' \\| ');
  if (schema.type === 'array') return `[${typeOf(schema.items)}]`;
  if (schema.properties) return `{ ${membersOf(schema).join(', ')} }`;
  if (schema.type === 'object') return `{ [name]: ${typeOf(schema.additionalProperties)} }`;
  return [schema.type ?? 'any'].flat().join(' \\| ');
}

const membersOf = ({ properties = {}, required = [] }: z.core.JSONSchema.JSONSchema): string[] =>
  Object.entries(properties)
    .filter(([name]) => !PATHS.has(name))
    .map(([name, schema]) => `${name}${required.includes(name) ? '' : '?'}: ${typeOf(schema)}`);

function rowOf([method, about]: [string, keyof typeof ABOUT]): string {
  const members = membersOf(z.toJSONSchema(methods[method as Method].params));
  return `| \`${method}\` | ${ABOUT[about]} | ${members.map((it) => `\`${it}\``).join(', ')} |`;
}

export const apiPage = (): string => `# Team server API

<!-- Made by \`npm run reference\`. -->

A [team server](teams.md) takes each method as \`POST /v1/<method>\` with its parameters as a JSON object, and answers
with the result as JSON. A WebSocket at \`/v1\` takes the same methods as JSON-RPC 2.0, and after \`session/watch\` sends
\`runs/changed\`, \`automations/changed\` and \`alert\`. Both need a member's token.

Changes are gathered for 0.1 s, and for up to 2 s on a busy server. A \`runs/changed\` that names no runs means that any
may have changed, as when more than 100 did. Of a flood, an \`alert\` holds only the newest runs.

\`\`\`sh
curl https://yourturn.example.com/v1/runs/start -H "Authorization: Bearer $YOURTURN_TOKEN" \\
  -d '{ "scope": "acme/api", "automation": "prepare" }'
\`\`\`

## Methods

\`id\` is a run's id or a unique prefix of it. \`scope\` is a project's \`owner/name\` or its id. \`?\` marks what may be left
out, unless the method is about it. The results' types are in [\`src/protocol\`](../src/protocol/methods.ts).

| Method | About | Parameters |
| --- | --- | --- |
${Object.entries(TEAM_METHODS).map(rowOf).toSorted().join('\n')}

## Errors

The body is \`{ "error": { "code", "message" } }\`.

| Status | Code | Meaning |
| --- | --- | --- |
| 400 | \`invalid\` | Bad parameters or fields |
| 401 | \`unauthorized\` | The token is missing, wrong or revoked |
| 403 | \`forbidden\` | Not yours to do, or not offered by a team server |
| 404 | \`not-found\` | There is no such thing in your projects |
| 409 | \`conflict\` | Such as a run that is already answered |
| 413 | \`too-large\` | Over a limit |
| 500 | \`internal\` | A fault of the server; its log says more |
| 503 | \`unavailable\` | No database, or the replica is stopping; try again |
| 507 | \`storage\` | It could not be stored |
`;
