import { type ASTNode, Environment } from '@marcbachmann/cel-js';
import { getErrorMessage } from '../../core/errors.ts';
import { matchesPattern } from '../patterns.ts';
import { getChildNodes, toMemberPath } from './member-paths.ts';

export type CompileResult = { ast: ASTNode; run: (variables: object) => unknown } | { error: string };

// The library's `matches` backtracks and cannot be overridden, so calls to it are rewritten to this function.
const LINEAR_MATCHES_FUNCTION = 'matchesInLinearTime';
const MAX_CACHE_ENTRIES = 4096;

const ARITHMETIC_OPERATORS: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
};

function createEnvironment(): Environment {
  const environment = new Environment({
    unlistedVariablesAreDyn: true,
    homogeneousAggregateLiterals: false,
    enableOptionalTypes: true,
    limits: { maxAstNodes: 2000, maxDepth: 100 },
  })
    .registerFunction(`string.${LINEAR_MATCHES_FUNCTION}(string): bool`, matchesPattern)
    .registerFunction('matches(string, string): bool', matchesPattern)
    .registerOperator('double % double: double', (a: number, b: number) => a % b);
  // JSON numbers are doubles and the literal `1` is an int. Standard CEL has no mixed-type arithmetic.
  for (const [operator, apply] of Object.entries(ARITHMETIC_OPERATORS)) {
    const applyToMixedOperands = (a: number | bigint, b: number | bigint) => apply(Number(a), Number(b));
    environment.registerOperator(`double ${operator} int: double`, applyToMixedOperands);
    environment.registerOperator(`int ${operator} double: double`, applyToMixedOperands);
  }
  return environment;
}

interface Rewrite {
  start: number;
  end: number;
  text: string;
}

/** Rewrites the path `a.b.c` with optional member access. Returns undefined if `node` is not a path. */
function toOptionalPath(node: ASTNode): string | undefined {
  const [root, ...members] = toMemberPath(node) ?? [];
  return root && root.name + members.map(({ name }) => `[?${JSON.stringify(name)}]`).join('');
}

function collectRewrites(node: ASTNode, source: string): Rewrite[] {
  // Standard CEL throws on `has(last.fields.a)` when `last` is null, which is the case that it should detect.
  const path =
    node.op === 'call' && node.args[0] === 'has' && node.args[1][0] && toOptionalPath(node.args[1][0]);
  if (path) return [{ start: node.start, end: node.end, text: `${path}.hasValue()` }];
  const childRewrites = getChildNodes(node).flatMap((child) => collectRewrites(child, source));
  if (node.op !== 'rcall' || node.args[0] !== 'matches') return childRewrites;
  const receiverEnd = node.args[1].end;
  const start = receiverEnd + (/^(?:[\s).]|\/\/.*)*/.exec(source.slice(receiverEnd))?.[0].length ?? 0);
  return [...childRewrites, { start, end: start + 'matches'.length, text: LINEAR_MATCHES_FUNCTION }];
}

export function formatCelError(error: unknown): string {
  const [firstLine = ''] = getErrorMessage(error).split('\n');
  return firstLine.replaceAll(LINEAR_MATCHES_FUNCTION, 'matches');
}

/** Hints for syntax from other languages and for typographic quotes. */
const SYNTAX_HINTS: [RegExp, string][] = [
  [/[“”‘’]/, 'Use straight quotes'],
  [/\b(?:and|or|not)\s/i, 'Write && for and, || for or, and ! for not'],
  [/(?<![=!<>])=(?!=)|===/, 'Compare with =='],
];

function formatSyntaxError(error: unknown, source: string): string {
  const withoutStrings = source.replace(/"[^"]*"|'[^']*'/g, '""');
  const hint = SYNTAX_HINTS.find(([pattern]) => pattern.test(withoutStrings));
  return hint ? `${formatCelError(error)}. ${hint[1]}` : formatCelError(error);
}

function compileUncached(environment: Environment, source: string): CompileResult {
  try {
    const parsed = environment.parse(source);
    const rewrittenSource = collectRewrites(parsed.ast, source)
      .sort((a, b) => b.start - a.start)
      .reduce((result, { start, end, text }) => result.slice(0, start) + text + result.slice(end), source);
    const run = rewrittenSource === source ? parsed : environment.parse(rewrittenSource);
    const { error } = run.check();
    return error ? { error: formatCelError(error) } : { ast: parsed.ast, run };
  } catch (error) {
    return { error: formatSyntaxError(error, source) };
  }
}

function createCompiler(): (source: string) => CompileResult {
  const cache = new Map<string, CompileResult>();
  let environment: Environment | undefined;
  return (source) => {
    const cached = cache.get(source);
    if (cached) return cached;
    environment ??= createEnvironment();
    const compiled = compileUncached(environment, source);
    if (cache.size >= MAX_CACHE_ENTRIES) cache.clear();
    cache.set(source, compiled);
    return compiled;
  };
}

export const compileExpression = createCompiler();
