import GithubSlugger from 'github-slugger';
import { Renderer, type RendererObject, type Tokens } from 'marked';
import { renderAuthoredHtml, renderImage } from './html.ts';
import { catchStackOverflow, parseMarkdown, toPlainText } from './parse.ts';
import { type PlaceholderValues, interpolateText } from './placeholders.ts';
import { extractCommands, getCopyOnlyReason, isShellLanguage } from './shell.ts';
import { escapeHtml, escapeHtmlKeepingEntities } from './tags.ts';
import { type Task, collectTasks } from './tasks.ts';
import { ValueInserter, linkifyUrls } from './value-inserter.ts';
import { formatCodeBlock } from './write.ts';

export interface RenderOptions {
  /** Set only for instructions. Without it, the text has no placeholders, checkable tasks or runnable blocks. */
  values?: PlaceholderValues;
  /** Prefix that keeps the anchors of several documents on one page unique. */
  idPrefix?: string;
  /** Returns `code` as HTML, or undefined if `language` is unsupported. */
  highlight?: (code: string, language: string) => string | undefined;
}

export interface Heading {
  id: string;
  depth: number;
  text: string;
}

export interface CodeBlock {
  /** The text used by Copy and Run in Terminal. */
  text: string;
  runnable: boolean;
}

export interface RenderResult {
  /** The HTML. A long document is split into several chunks, each well-formed. */
  chunks: string[];
  headings: Heading[];
  tasks: Task[];
  /** Indexed by `data-copy` and `data-run` in the HTML. */
  blocks: CodeBlock[];
}

/** A document with more characters than this is rendered incrementally. */
const CHUNKING_THRESHOLD_LENGTH = 16_000;
const MIN_CHUNK_LENGTH = 12_000;
const PREVIEW_LENGTH = 3000;

/**
 * Returns the first screen of a long document, or all of a short one. It may render differently from the full
 * document.
 */
export const getLeadingLines = (markdown: string): string =>
  markdown.length > CHUNKING_THRESHOLD_LENGTH
    ? markdown.slice(0, markdown.lastIndexOf('\n', PREVIEW_LENGTH) + 1 || PREVIEW_LENGTH)
    : markdown;

const renderButton = (action: string, index: number, icon: string, label: string): string =>
  `<button type="button" class="quiet" data-${action}="${index}">` +
  `<span class="codicon codicon-${icon}" aria-hidden="true"></span><span>${label}</span></button>`;

export function renderMarkdown(markdown: string, options: RenderOptions = {}): RenderResult {
  return catchStackOverflow(
    () => parseAndRender(markdown, options),
    () => parseAndRender(formatCodeBlock(markdown), options),
  );
}

function parseAndRender(markdown: string, { values, idPrefix = '', highlight }: RenderOptions): RenderResult {
  const parsed = parseMarkdown(markdown, values !== undefined, idPrefix);
  const { marked, tokens, placeholderMask, markupTags } = parsed;
  const inserter = new ValueInserter(placeholderMask, values ?? {});
  const tasks = collectTasks(parsed);
  const slugger = new GithubSlugger();
  const headings: Heading[] = [];
  const blocks: CodeBlock[] = [];
  const openTags: string[] = [];
  let inLink = false;
  let task: Task | undefined;

  const formatTitleAttribute = (title?: string | null) =>
    title ? ` title="${escapeHtmlKeepingEntities(inserter.toPlainText(title))}"` : '';

  function renderCodeBlock({ text, lang = '' }: Tokens.Code): string {
    const language = /^[\w+#-]*/.exec(placeholderMask.unmask(lang))?.[0].toLowerCase() ?? '';
    const command = isShellLanguage(language) ? extractCommands(text) : undefined;
    const isRunCandidate = values !== undefined && command !== undefined && command.trim() !== '';
    const reason = isRunCandidate
      ? getCopyOnlyReason(placeholderMask.listExpressions(command), values)
      : undefined;
    const runnable = isRunCandidate && reason === undefined;
    const index = blocks.push({ text: inserter.toPlainText(command ?? text), runnable }) - 1;
    const highlighted =
      inserter.renderMissingMarkers(text) === ''
        ? highlight?.(inserter.toPlainText(text), language)
        : undefined;
    return [
      `<div class="code"><div class="code-bar"><span class="code-language">${language}</span>`,
      runnable ? renderButton('run', index, 'play', 'Run in Terminal') : '',
      renderButton('copy', index, 'copy', 'Copy'),
      `</div><pre><code>${highlighted ?? inserter.toHtml(text, escapeHtml)}</code></pre>`,
      reason ? `<p class="code-note">Copy only: ${escapeHtml(reason)}</p>` : '',
      '</div>',
    ].join('');
  }

  const renderer: RendererObject = {
    code: renderCodeBlock,
    codespan: ({ text }) => `<code>${inserter.toHtml(text, escapeHtml)}</code>`,
    html: ({ text, block }) => renderAuthoredHtml({ inserter, markupTags, idPrefix, openTags }, text, block),
    image: ({ href, text, title }) =>
      renderImage(
        inserter,
        href,
        ` alt="${escapeHtmlKeepingEntities(inserter.toPlainText(text))}"${formatTitleAttribute(title)}`,
      ),

    text(token) {
      if ('tokens' in token && token.tokens) return this.parser.parseInline(token.tokens);
      return inserter.toHtml(token.text, escapeHtmlKeepingEntities, inLink ? escapeHtml : linkifyUrls);
    },

    link({ href, title, tokens: label, raw, autolink }) {
      const target = inserter.resolveTarget(href);
      // `<namespace:name>` parses as a link.
      if (target === undefined && autolink) return inserter.toHtml(raw, escapeHtml);
      inLink = true;
      const labelHtml = this.parser.parseInline(label);
      inLink = false;
      if (target === undefined) return `${labelHtml} ${inserter.renderMissingMarkers(href)}`.trimEnd();
      return `<a href="${escapeHtml(target)}"${formatTitleAttribute(title)}>${labelHtml}</a>`;
    },

    heading({ tokens: inline, depth }) {
      const text = inserter.toPlainText(toPlainText(inline));
      const id = idPrefix + slugger.slug(text);
      headings.push({ id, depth, text });
      return `<h${depth} id="${escapeHtml(id)}">${this.parser.parseInline(inline)}</h${depth}>\n`;
    },

    listitem(item) {
      task = tasks.get(item);
      return `<li${item.task ? ' class="task"' : ''}>${this.parser.parse(item.tokens)}</li>\n`;
    },

    checkbox({ checked }) {
      const label = escapeHtmlKeepingEntities(interpolateText(task?.text || 'Task', values ?? {}));
      const state = values && task ? `data-task="${escapeHtml(task.id)}"` : 'disabled';
      return `<input type="checkbox" aria-label="${label}" ${state}${checked ? ' checked' : ''}>`;
    },

    table(table) {
      const columnCount = table.header.length;
      const html = String(Renderer.prototype.table.call(this, table));
      const spannedHtml = html.replaceAll(
        '<tr>\n<td><details class="hint"',
        `<tr>\n<td colspan="${columnCount}"><details class="hint"`,
      );
      return `<div class="table" tabindex="0">${spannedHtml}</div>`;
    },
  };

  marked.use({ renderer });
  const chunks: string[] = [];
  let html = '';
  for (const token of tokens) {
    html += marked.parser([token]);
    if (markdown.length <= CHUNKING_THRESHOLD_LENGTH || html.length < MIN_CHUNK_LENGTH || openTags.length > 0)
      continue;
    chunks.push(html);
    html = '';
  }
  if (html !== '') chunks.push(html);
  return { chunks, headings, tasks: [...tasks.values()], blocks };
}
