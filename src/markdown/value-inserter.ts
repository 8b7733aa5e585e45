import type { PlaceholderMask } from './placeholder-mask.ts';
import { type PlaceholderValues, formatPlaceholderValue } from './placeholders.ts';
import { escapeHtml } from './tags.ts';

const HTTP_URL_PATTERN = /(https?:\/\/[^\s<>"'`]*[^\s<>"'`.,;:!?)\]}])/i;

export const hasHttpScheme = (text: string): boolean => /^https?:\/\/\S/i.test(text);

/** Escapes `text` as HTML and converts http(s) URLs to links. */
export function linkifyUrls(text: string): string {
  return text
    .split(HTTP_URL_PATTERN)
    .map(escapeHtml)
    .map((part, index) => (index % 2 === 0 ? part : `<a href="${part}">${part}</a>`))
    .join('');
}

/** Inserts placeholder values into parsed Markdown as text. */
export class ValueInserter {
  readonly #slots: PlaceholderMask;
  readonly #values: PlaceholderValues;

  constructor(slots: PlaceholderMask, values: PlaceholderValues) {
    this.#slots = slots;
    this.#values = values;
  }

  /** Returns an HTML marker for each placeholder in `text` that has no value. */
  renderMissingMarkers(text: string): string {
    const missing = this.#slots
      .listExpressions(text)
      .filter((name) => typeof this.#values[name] !== 'string');
    return missing.map(renderMissingMarker).join('');
  }

  toPlainText(text: string): string {
    return this.#slots
      .split(text)
      .map((segment) =>
        typeof segment === 'string' ? segment : formatPlaceholderValue(this.#values, segment.expression),
      )
      .join('');
  }

  /**
   * Converts `text` to HTML, with `renderAuthored` for the text around placeholders and `renderValue` for their
   * values.
   */
  toHtml(text: string, renderAuthored: (text: string) => string, renderValue = escapeHtml): string {
    return this.#slots
      .split(text)
      .map((segment) => {
        if (typeof segment === 'string') return renderAuthored(segment);
        const value = this.#values[segment.expression];
        return typeof value === 'string'
          ? `<span class="value">${renderValue(value)}</span>`
          : renderMissingMarker(segment.expression);
      })
      .join('');
  }

  /**
   * Returns the link or image target for `href`, or undefined if it is not allowed. A value can supply only the
   * http(s) scheme.
   */
  resolveTarget(href: string): string | undefined {
    if (this.renderMissingMarkers(href) !== '') return undefined;
    const target = this.toPlainText(href).trim().replaceAll('&amp;', '&');
    if (hasHttpScheme(target)) return target;
    const [start, ...rest] = this.#slots.split(href);
    if (typeof start === 'string' && /^(?:mailto|attachment):/i.test(start)) return target;
    if (start === '' && rest.length > 0) return undefined;
    const hasScheme = /^[^/?#]*:/.test(target.replace(/(?<=\.\w+)(?::\d+){1,2}$/, ''));
    if (hasScheme) return undefined;
    return target.startsWith('//') ? `https:${target}` : target;
  }
}

function renderMissingMarker(expression: string): string {
  return `<mark class="gap">missing: ${escapeHtml(expression)}</mark>`;
}
