import { replacePlaceholders } from './placeholders.ts';

/** Literal text or a placeholder. */
export type TextSegment = string | { expression: string };

/**
 * Replaces each `{{ }}` with an alphanumeric token during Markdown parsing, so that pipes and brackets in an
 * expression cannot affect the surrounding markup and values never reach the parser.
 */
export class PlaceholderMask {
  readonly masked: string;
  readonly #expressions: string[] = [];
  readonly #pattern: RegExp;

  constructor(text: string, isTemplate: boolean) {
    const usedPrefixes = new Set(text.match(/yourturnslot\d+v/g));
    let prefixIndex = 0;
    while (usedPrefixes.has(`yourturnslot${prefixIndex}v`)) prefixIndex++;
    const prefix = `yourturnslot${prefixIndex}v`;
    this.#pattern = new RegExp(String.raw`${prefix}(\d+)x`);
    this.masked = isTemplate
      ? replacePlaceholders(text, (expression) => `${prefix}${this.#expressions.push(expression) - 1}x`)
      : text;
  }

  split(text: string): TextSegment[] {
    return text
      .split(this.#pattern)
      .map((part, index) => (index % 2 === 0 ? part : { expression: this.#expressions[Number(part)] ?? '' }));
  }

  listExpressions(text: string): string[] {
    return this.split(text).flatMap((segment) => (typeof segment === 'string' ? [] : segment.expression));
  }

  /** Restores the placeholders in `text`. */
  unmask(text: string): string {
    return this.split(text)
      .map((segment) => (typeof segment === 'string' ? segment : `{{ ${segment.expression} }}`))
      .join('');
  }
}
