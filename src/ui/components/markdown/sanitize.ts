import DOMPurify from 'dompurify';
import { ALLOWED_ATTRIBUTES, ALLOWED_TAGS } from '../../../markdown/tags.ts';

/** Defense in depth: the renderer already emits only allowed markup, and the CSP is a third layer. */
export function sanitizeHtml(html: string): DocumentFragment {
  const fragment =
    DOMPurify.sanitize(html, {
      ALLOWED_TAGS: [...ALLOWED_TAGS, 'section', 'button', 'input'],
      ALLOWED_ATTR: [...ALLOWED_ATTRIBUTES, 'href', 'id', 'class', 'type', 'checked', 'disabled', 'tabindex'],
      ALLOW_UNKNOWN_PROTOCOLS: true,
      RETURN_DOM_FRAGMENT: true,
    }) ?? new DocumentFragment();
  for (const block of fragment.querySelectorAll('pre')) block.tabIndex = 0;
  return fragment;
}
