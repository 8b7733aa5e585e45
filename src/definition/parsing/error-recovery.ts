import { normalizeName } from '../catalog.ts';
import { isChainTrigger } from '../graph/chain-graph.ts';
import { findClosestMatch } from '../suggest.ts';
import type { Span } from '../syntax/text.ts';
import { type MapNode, parseTree } from '../syntax/tree.ts';
import type { Trigger } from '../types.ts';

const MAX_RECOVERED_KEYS = 100;
const CHAIN_TRIGGER_KEYS = ['finished', 'failed', 'finished-all'];

/** Parses each top-level key separately, so that a syntax error in one does not affect the others. */
export function recoverTree(text: string, frontMatterSpan: Span): MapNode {
  const keys = text.slice(frontMatterSpan.start, frontMatterSpan.end).matchAll(/^[\w-]+ *:/gm);
  const starts = Array.from(keys, ({ index }) => frontMatterSpan.start + index).slice(0, MAX_RECOVERED_KEYS);
  const pairs = starts.flatMap(
    (start, keyIndex) =>
      parseTree(text, { start, end: starts[keyIndex + 1] ?? frontMatterSpan.end }).root.pairs,
  );
  return { type: 'map', pairs, flow: false, ...frontMatterSpan };
}

/**
 * Returns `parsedTriggers` plus the chain triggers inferred from the raw `yaml`. A spurious failed run is preferable
 * to a chain that stops without an error.
 */
export function recoverTriggers(yaml: string, parsedTriggers: Trigger[]): Trigger[] {
  const parsedNames = new Set(
    parsedTriggers
      .filter(isChainTrigger)
      .flatMap((trigger) => (trigger.kind === 'finished-all' ? trigger.automations : trigger.automation))
      .map(normalizeName),
  );
  const matches = yaml
    .replace(/(?:^| )#.*/gm, '')
    .matchAll(/\b(f[\w-]{3,13})["']? *:[ \t]*(\[[^\]\n]*|[^,}\]\n]*)/gi);
  const inferredTriggers = Array.from(matches).flatMap(([, key = '', value = '']): Trigger[] => {
    const kind = findClosestMatch(key, CHAIN_TRIGGER_KEYS);
    const names = value.split(',').map((name) => name.replace(/["'[]/g, '').trim());
    const newNames = names.filter((name) => name !== '' && !parsedNames.has(normalizeName(name)));
    if (kind === 'finished' || kind === 'failed') return newNames.map((automation) => ({ kind, automation }));
    return kind !== undefined && newNames.length > 0 ? [{ kind: 'finished-all', automations: names }] : [];
  });
  return [...parsedTriggers, ...inferredTriggers];
}
