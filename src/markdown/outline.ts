import GithubSlugger, { slug } from 'github-slugger';
import { Lexer, type Token } from 'marked';

export interface Heading {
  text: string;
  /** GitHub-style anchor. */
  slug: string;
  depth: number;
  /** Index among the document's blocks. */
  blockIndex: number;
}

const MAX_TITLE_SEARCH_LENGTH = 8192;

// Skips inline lexing, which is the expensive phase and is needed only for headings.
const lexBlocks = (markdown: string): Token[] =>
  new Lexer().blockTokens(markdown.replace(/\r\n?/g, '\n'), []);

function toPlainText(tokens: Token[]): string {
  return tokens
    .map((token) => {
      if (token.type === 'image') return '';
      if (token.type === 'html') return /^<(?:\/|!--|a\s|img\s|br)/i.test(token.raw) ? '' : token.raw;
      if ('tokens' in token && token.tokens) return toPlainText(token.tokens);
      return 'text' in token ? String(token.text) : ' ';
    })
    .join('');
}

function getHeadingText(source: string): string {
  // Escapes Markdown syntax in placeholders, so that `*` and `_` in an expression are preserved.
  const escaped = source.replace(/(`+).*?\1|\{\{.*?\}\}/g, (span) =>
    span.startsWith('`') ? span : span.replace(/[\\*_[\]<>~`]/g, '\\$&'),
  );
  return toPlainText(Lexer.lexInline(escaped)).replace(/\s+/g, ' ').trim();
}

function* iterateHeadings(blocks: Token[]): Generator<Heading> {
  const slugger = new GithubSlugger();
  for (const [blockIndex, token] of blocks.entries()) {
    if (token.type !== 'heading') continue;
    const text = getHeadingText(String(token.text));
    yield { text, slug: slugger.slug(text), depth: Number(token.depth), blockIndex };
  }
}

export const listHeadings = (markdown: string): Heading[] => [...iterateHeadings(lexBlocks(markdown))];

export function findFirstHeading(markdown: string): string | undefined {
  // Most documents start with a heading, in which case the rest is not parsed.
  const searchText = /^\n*# +\S.*/.exec(markdown)?.[0] ?? markdown;
  // Fast path for a plain heading: the first use of the Markdown parser is slow and would delay runner startup.
  const plainHeading = /^\n*# +([\p{L}\p{N}]+(?:[,:]? [\p{L}\p{N}]+)*)$/u.exec(searchText)?.[1];
  if (plainHeading !== undefined || !/#|^ *[=-]+\s*$/m.test(searchText)) return plainHeading;
  for (const { text } of iterateHeadings(lexBlocks(searchText.slice(0, MAX_TITLE_SEARCH_LENGTH))))
    if (text !== '') return text;
  return undefined;
}

/** Returns the section under `heading` (an anchor or heading text), including the heading line. */
export function extractSection(markdown: string, heading: string): string | undefined {
  const blocks = lexBlocks(markdown);
  const headings = [...iterateHeadings(blocks)];
  const start = headings.find((candidate) => candidate.slug === slug(heading.trim()));
  if (!start) return undefined;
  const end =
    headings.find((candidate) => candidate.blockIndex > start.blockIndex && candidate.depth <= start.depth)
      ?.blockIndex ?? blocks.length;
  const section = blocks
    .slice(start.blockIndex, end)
    .map(({ raw }) => raw)
    .join('');
  // Reference link definitions are often at the end of the document, outside the section.
  const definitions = [...blocks.slice(0, start.blockIndex), ...blocks.slice(end)]
    .filter((token) => token.type === 'def' && section.toLowerCase().includes(`[${String(token.tag)}]`))
    .map(({ raw }) => raw.trim());
  return `${[section.trimEnd(), ...definitions].join('\n\n')}\n`;
}
