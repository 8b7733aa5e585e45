import { Marked, type MarkedToken, type Token, Tokenizer, type TokenizerObject } from 'marked';
import markedAlert from 'marked-alert';
import { createFootnoteExtension } from './footnotes.ts';
import { PlaceholderMask } from './placeholder-mask.ts';
import { findMarkupTags, getTagName } from './tags.ts';

export interface ParsedMarkdown {
  marked: Marked;
  tokens: Token[];
  placeholderMask: PlaceholderMask;
  markupTags: Set<string>;
}

const ALERT_ICONS = {
  note: 'info',
  tip: 'light-bulb',
  important: 'report',
  warning: 'warning',
  caution: 'error',
};
const ALERT_MARKER_PATTERN = /^ {0,3}> ?\[!(?:note|tip|important|warning|caution)\]/i;
const COMMENT_THEN_ROWS_PATTERN = /^\n {0,3}(<!--(?:(?!-->)[^])*-->)[ \t]*((?:\n {0,3}\|.*)+)/;

export const isToken = <Type extends MarkedToken['type']>(
  token: Token,
  type: Type,
): token is Extract<MarkedToken, { type: Type }> => token.type === type;

function createTokenizer(markupTags: Set<string>): TokenizerObject {
  const isMarkup = (source: string) => /^\s*<!--/.test(source) || markupTags.has(getTagName(source) ?? '');
  return {
    // Returning false falls back to the default rule. `<version>` must not start an HTML block that consumes later
    // lines.
    html: (source) => (isMarkup(source) ? false : undefined),
    tag: (source) => (isMarkup(source) ? false : undefined),

    /** The alert plugin recognizes only upper-case markers. */
    blockquote(source) {
      const normalizedSource = source.replace(ALERT_MARKER_PATTERN, (marker) => marker.toUpperCase());
      return Tokenizer.prototype.blockquote.call(this, normalizedSource);
    },

    /** Runbooks comment out rows, which would end the table. Converts the comment to a single-cell row. */
    table(source) {
      const tokenizeTable = (text: string) => Tokenizer.prototype.table.call(this, text);
      const table = tokenizeTable(source);
      if (!table) return undefined;
      const headerRows = table.raw.split('\n', 2).join('\n');
      for (;;) {
        const [raw, text = '', rows] = COMMENT_THEN_ROWS_PATTERN.exec(source.slice(table.raw.length)) ?? [];
        if (raw === undefined) break;
        const comment = { type: 'html', raw: text, text, block: true };
        table.rows.push([{ text, tokens: [comment], header: false, align: null }]);
        table.rows.push(...(tokenizeTable(`${headerRows}${rows}`)?.rows ?? []));
        table.raw += raw;
      }
      return table;
    },
  };
}

/** Visits the blocks in document order. Marked's `walkTokens` takes quadratic time. */
export function walkBlocks(tokens: Token[], visit: (token: Token) => void): void {
  for (const token of tokens) {
    visit(token);
    if (isToken(token, 'list')) walkBlocks(token.items, visit);
    else if (['list_item', 'blockquote', 'alert'].includes(token.type) && 'tokens' in token)
      walkBlocks(token.tokens ?? [], visit);
  }
}

/** Returns the text of inline `tokens`, without markup or comments. */
export function toPlainText(tokens: Token[]): string {
  const getTokenText = (token: Token): string => {
    if (token.type === 'html') return '';
    if (token.type === 'br') return ' ';
    if ('tokens' in token && token.tokens) return token.tokens.map(getTokenText).join('');
    return 'text' in token ? String(token.text) : '';
  };
  return tokens.map(getTokenText).join('').replace(/\s+/g, ' ').trim();
}

/** Runs `action`, or `fallback` if deeply nested text overflows the stack of the recursive parser. */
export function catchStackOverflow<T>(action: () => T, fallback: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof RangeError) return fallback();
    throw error;
  }
}

/** Parses `markdown`. `{{ }}` is a placeholder only if `isTemplate` is true. */
export function parseMarkdown(markdown: string, isTemplate: boolean, idPrefix = ''): ParsedMarkdown {
  const placeholderMask = new PlaceholderMask(markdown.replace(/^\uFEFF/, ''), isTemplate);
  const markupTags = findMarkupTags(markdown);
  const variants = Object.entries(ALERT_ICONS).map(([type, icon]) => ({
    type,
    icon: `<span class="codicon codicon-${icon}" aria-hidden="true"></span>`,
  }));
  const marked = new Marked(markedAlert({ variants }), createFootnoteExtension(`${idPrefix}footnote-`), {
    tokenizer: createTokenizer(markupTags),
    // As on GitHub, a newline is a line break in text typed into a form, but not in a file.
    breaks: !isTemplate,
  });
  const tokens = marked.lexer(placeholderMask.masked);
  walkBlocks(tokens, (token) => void marked.defaults.walkTokens?.call(marked, token));
  return { marked, tokens, placeholderMask, markupTags };
}
