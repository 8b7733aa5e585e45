import type { IncomingMessage } from 'node:http';
import { parse as parseQuery } from 'node:querystring';
import { MIMEType } from 'node:util';
import { AppError, getErrorMessage } from '../../../core/errors.ts';
import { formatByteLimit } from '../../../definition/limits.ts';
import type { Json } from '../../../definition/types.ts';

/** Far above any real payload, and far below the depth that would overflow the stack of code that reads the run. */
const MAX_JSON_DEPTH = 100;

/** Stops reading as soon as the body is known to exceed `maxBytes`. */
export function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const rejectTooLarge = (): void => {
      request.pause();
      reject(
        new AppError('too-large', `The request body exceeds the limit of ${formatByteLimit(maxBytes)}.`),
      );
    };
    if (Number(request.headers['content-length']) > maxBytes) return rejectTooLarge();
    const chunks: Buffer[] = [];
    let byteCount = 0;
    request.on('data', (chunk: Buffer) => {
      byteCount += chunk.length;
      if (byteCount > maxBytes) rejectTooLarge();
      else chunks.push(chunk);
    });
    request.on('end', () => resolve(Buffer.concat(chunks)));
    request.on('error', () => reject(new AppError('invalid', 'The request body is incomplete.')));
  });
}

const exceedsDepth = (value: unknown, maxDepth: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (maxDepth === 0 || Object.values(value).some((child) => exceedsDepth(child, maxDepth - 1)));

function parseJson(text: string): Json {
  const value = JSON.parse(text) as Json;
  if (exceedsDepth(value, MAX_JSON_DEPTH))
    throw new Error(`The JSON is nested more than ${MAX_JSON_DEPTH} levels deep.`);
  return value;
}

const startsWithJson = (text: string): boolean => /^\s*[[{]/.test(text);

function parseForm(text: string): Json {
  // `curl -d` sends every body with the form content type.
  if (startsWithJson(text)) return parseJson(text);
  const form = { ...parseQuery(text, '&', '=', { maxKeys: 0 }) } as Record<string, string | string[]>;
  const { payload, ...otherFields } = form;
  const isWrapped =
    typeof payload === 'string' && startsWithJson(payload) && Object.keys(otherFields).length === 0;
  return isWrapped ? parseJson(payload) : form;
}

/** Parses `body` into an event: JSON as is, a form as its fields, and any other type as text. */
export function parseBody(body: Buffer, contentType: string): Json {
  if (body.length === 0) return {};
  const mediaType = contentType || 'text/plain';
  try {
    const { essence, params } = new MIMEType(mediaType);
    const text = new TextDecoder(params.get('charset') ?? 'utf-8', { fatal: true }).decode(body);
    if (/[/+]json$/.test(essence)) return parseJson(text);
    return essence === 'application/x-www-form-urlencoded' ? parseForm(text) : text;
  } catch (error) {
    throw new AppError(
      'invalid',
      `The request body cannot be parsed as ${mediaType}: ${getErrorMessage(error)}`,
    );
  }
}
