import {
  ALLOWED_ATTRIBUTES,
  PAIRED_TAGS,
  escapeHtml,
  escapeHtmlKeepingEntities,
  getTagName,
  parseAttributes,
} from './tags.ts';
import { type ValueInserter, linkifyUrls } from './value-inserter.ts';

const COMMENT_OR_TAG_PATTERN =
  /(<!--[^]*?(?:-->|$)|<\/?[a-z][\w-]*(?:\s(?:"[^"<]*"|'[^'<]*'|[^<>"'])*)?\/?>)/i;
/** A hint with more lines is initially collapsed. */
const MAX_EXPANDED_HINT_LINES = 8;

export interface HtmlContext {
  inserter: ValueInserter;
  markupTags: Set<string>;
  idPrefix: string;
  /** Authored tags that are still open, such as a `<details>` around several blocks. */
  openTags: string[];
}

/** Puts `source` in a data attribute, so that the image does not load until the page requests it. */
export function renderImage(inserter: ValueInserter, source: string, attributes: string): string {
  const target = inserter.resolveTarget(source);
  if (target === undefined) return inserter.toHtml(source, escapeHtml);
  return `<img data-source="${escapeHtml(target)}"${attributes}>`;
}

function renderHint(inserter: ValueInserter, comment: string, isBlock: boolean): string {
  const text = comment.replace(/^<!--+|-+->$/g, '').trim();
  if (text === '') return '';
  const body = inserter.toHtml(text, linkifyUrls, linkifyUrls);
  if (!isBlock) return `<span class="hint">${body}</span>`;
  const lines = text.split('\n');
  const openAttribute = lines.length <= MAX_EXPANDED_HINT_LINES ? ' open' : '';
  const preview = `<span class="hint-preview">${inserter.toHtml(lines.slice(0, 3).join(' '), escapeHtml)}</span>`;
  return `<details class="hint"${openAttribute}><summary>Hint ${preview}</summary><div>${body}</div></details>`;
}

/** Rebuilds `tag` from allowlisted attributes, so that an author cannot imitate the page's controls. */
function renderTag({ inserter, idPrefix, openTags }: HtmlContext, tag: string, name: string): string {
  if (name === 'source') return '';
  if (tag.startsWith('</')) {
    if (openTags.includes(name)) openTags.splice(openTags.lastIndexOf(name), 1);
    return `</${name}>`;
  }
  if (PAIRED_TAGS.includes(name)) openTags.push(name);
  const attributes = parseAttributes(tag);
  const formatAttribute = (key: string, value: string | undefined) =>
    value === undefined ? '' : ` ${key}="${escapeHtmlKeepingEntities(inserter.toPlainText(value))}"`;
  if (name === 'img' && !attributes.has('alt')) attributes.set('alt', '');
  const anchor = attributes.get('id') ?? attributes.get('name');
  const allowedAttributes =
    ALLOWED_ATTRIBUTES.map((key) => formatAttribute(key, attributes.get(key))).join('') +
    formatAttribute('id', anchor && idPrefix + anchor);
  if (name === 'img') return renderImage(inserter, attributes.get('src') ?? '', allowedAttributes);
  const href = name === 'a' ? attributes.get('href') : undefined;
  const target = href && inserter.resolveTarget(href);
  return `<${name}${allowedAttributes}${target ? ` href="${escapeHtml(target)}"` : ''}>`;
}

/** Sanitizes authored `html`: comments become hints, allowlisted tags are kept, and everything else is escaped. */
export function renderAuthoredHtml(context: HtmlContext, html: string, isBlock: boolean): string {
  const { inserter, markupTags } = context;
  return html
    .split(COMMENT_OR_TAG_PATTERN)
    .map((part, index) => {
      if (index % 2 === 1) {
        if (part.startsWith('<!--')) return renderHint(inserter, part, isBlock);
        const name = getTagName(part) ?? '';
        if (markupTags.has(name)) return renderTag(context, part, name);
      }
      return inserter.toHtml(part, escapeHtmlKeepingEntities, linkifyUrls);
    })
    .join('');
}
