import GithubSlugger from 'github-slugger';
import type { Token } from 'marked';
import {
  type ParsedMarkdown,
  catchStackOverflow,
  isToken,
  parseMarkdown,
  toPlainText,
  walkBlocks,
} from './parse.ts';

export interface Task {
  /** Slug of the item's text, so that it is readable in records and stable when other items are edited. */
  id: string;
  text: string;
  checked: boolean;
}

const MAX_ID_LENGTH = 60;

/** Returns the task of each list item that has a checkbox, in document order. */
export function collectTasks({ tokens, placeholderMask }: ParsedMarkdown): Map<Token, Task> {
  const slugger = new GithubSlugger();
  const tasks = new Map<Token, Task>();
  walkBlocks(tokens, (item) => {
    if (!isToken(item, 'list_item') || !item.task) return;
    const firstBlock = item.tokens.filter(({ type }) => type !== 'checkbox').slice(0, 1);
    const text = placeholderMask.unmask(toPlainText(firstBlock));
    const slugSource = text.match(/[\p{L}\p{N}]+/gu)?.join(' ') ?? 'task';
    const id = slugger.slug(slugSource.slice(0, MAX_ID_LENGTH).trim());
    tasks.set(item, { id, text, checked: item.checked === true });
  });
  return tasks;
}

/** Lists the task items in `markdown`, leaving `{{ }}` unevaluated. */
export function listTasks(markdown: string): Task[] {
  if (!/\[[ x]\]/i.test(markdown)) return [];
  return catchStackOverflow(
    () => [...collectTasks(parseMarkdown(markdown, true)).values()],
    () => [],
  );
}
