import { readFileSync, statSync } from 'node:fs';
import * as z from 'zod/mini';
import { getErrorMessage } from '../../../core/errors.ts';
import type { ProcessOutcome } from '../../../core/runs/execution.ts';
import { isHttpUrl } from '../../../definition/fields.ts';
import { LIMITS, formatByteLimit } from '../../../definition/limits.ts';

const stringSchema = z.string();
const urlSchema = stringSchema.check(z.refine(isHttpUrl));

const outputSchema = z.strictObject({
  fields: z.optional(
    z.record(
      stringSchema,
      z.nullable(z.union([stringSchema, z.number(), z.boolean(), z.array(stringSchema)])),
    ),
  ),
  links: z.optional(
    z.array(
      z.union([
        urlSchema,
        z.object({ url: urlSchema, title: z.optional(stringSchema), label: z.optional(stringSchema) }),
      ]),
    ),
  ),
  files: z.optional(z.array(stringSchema)),
  branch: z.optional(z.nullable(stringSchema.check(z.regex(/^[^-\s]\S*$/)))),
});

const OUTPUT_FORMAT =
  '{ "fields": { name: string, number, boolean or string array }, "links": [http(s) URL or { title, url }], "files": [path], "branch": name }';

function readResultFile(variableName: string, file: string): string | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  if (stats.size > LIMITS.responseBytes)
    throw new Error(`$${variableName} is larger than the limit of ${formatByteLimit(LIMITS.responseBytes)}.`);
  return new TextDecoder().decode(readFileSync(file));
}

/** Converts the JSON output of a process to a partial outcome. Throws if `value` does not match `outputSchema`. */
function parseOutput(value: unknown): ProcessOutcome {
  const parsed = z.safeParse(outputSchema, value);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    const invalidPath = issue?.code === 'unrecognized_keys' ? issue.keys.join(', ') : issue?.path.join('.');
    throw new Error(`${invalidPath ? `"${invalidPath}"` : 'the value'} does not match ${OUTPUT_FORMAT}`);
  }
  const { fields, links, files, branch } = parsed.data;
  return {
    fields:
      fields &&
      Object.fromEntries(
        Object.entries(fields).flatMap(([name, fieldValue]) =>
          fieldValue === null ? [] : [[name, fieldValue]],
        ),
      ),
    links: links?.map((link) =>
      typeof link === 'string'
        ? { title: link, url: link }
        : { title: link.title ?? link.label ?? link.url, url: link.url },
    ),
    files,
    branch: branch ?? undefined,
  };
}

/** Reads the files that a process wrote to `$YOURTURN_SUMMARY` and `$YOURTURN_OUTPUT`. */
export function readResults(files: { summary: string; output: string }): ProcessOutcome {
  let summary: string | undefined;
  try {
    summary = readResultFile('YOURTURN_SUMMARY', files.summary);
    const output = readResultFile('YOURTURN_OUTPUT', files.output)?.trim();
    try {
      return { summary, ...(output ? parseOutput(JSON.parse(output)) : {}) };
    } catch (error) {
      return { summary, error: `$YOURTURN_OUTPUT is invalid: ${getErrorMessage(error)}.` };
    }
  } catch (error) {
    return { summary, error: getErrorMessage(error) };
  }
}
