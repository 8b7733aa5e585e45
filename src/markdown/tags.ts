const VOID_TAGS = ['br', 'hr', 'img', 'wbr'];
const OPTIONAL_END_TAGS = ['p', 'li', 'dt', 'dd', 'thead', 'tbody', 'tfoot', 'tr', 'th', 'td'];
export const PAIRED_TAGS =
  `a abbr b blockquote caption cite code del details div dl em figcaption figure h1 h2 h3 h4 h5 h6 i ins
  kbd mark ol picture pre q s samp small span strike strong sub summary sup table tt u ul var`.split(/\s+/);

/** The HTML tags that an author may use. Any other tag is escaped. */
export const ALLOWED_TAGS = [...VOID_TAGS, ...OPTIONAL_END_TAGS, ...PAIRED_TAGS];
export const ALLOWED_ATTRIBUTES = [
  'align',
  'alt',
  'colspan',
  'height',
  'open',
  'rowspan',
  'start',
  'title',
  'width',
];

export const getTagName = (html: string): string | undefined =>
  /^\s*<\/?([a-z][\w-]*)(?=[\s/>]|$)/i.exec(html)?.[1]?.toLowerCase();

/**
 * Returns the tags treated as markup in `text`. A paired tag that is never closed, as in `DROP <table>`, is literal
 * text.
 */
export function findMarkupTags(text: string): Set<string> {
  const closedTags = new Set(text.toLowerCase().match(/(?<=<\/)\w+/g));
  const sources = closedTags.has('picture') ? ['source'] : [];
  return new Set([
    ...VOID_TAGS,
    ...OPTIONAL_END_TAGS,
    ...sources,
    ...PAIRED_TAGS.filter((tag) => closedTags.has(tag)),
  ]);
}

export function parseAttributes(tag: string): Map<string, string> {
  const matches = tag
    .replace(/^<[\w-]+/, '')
    .matchAll(/([\w:-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?/g);
  return new Map(
    Array.from(matches, ([, name = '', doubleQuoted, singleQuoted, unquoted]) => [
      name.toLowerCase(),
      doubleQuoted ?? singleQuoted ?? unquoted ?? '',
    ]),
  );
}

const HTML_ESCAPES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
};
const escapeCharacter = (character: string): string => HTML_ESCAPES[character] ?? character;

export const escapeHtml = (text: string): string => text.replace(/[&<>"']/g, escapeCharacter);

/** Escapes authored `text`, preserving character references such as `&copy;`. */
export const escapeHtmlKeepingEntities = (text: string): string =>
  text.replace(/[<>"']|&(?!#?\w+;)/g, escapeCharacter);
