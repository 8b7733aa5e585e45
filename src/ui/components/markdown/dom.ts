// Rendered Markdown is plain DOM outside Preact, so that typing does not re-render it.

export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

export function createButton(className: string, label: string, onClick: () => void): HTMLButtonElement {
  const button = createElement('button', className, label);
  button.addEventListener('click', (event) => {
    // The button may be inside a link, as with a badge image.
    event.preventDefault();
    event.stopPropagation();
    onClick();
  });
  return button;
}

/** Dispatched to make every incrementally rendered document render its remaining chunks. */
export const RENDER_ALL_EVENT = 'yourturn-show-whole';

/** Renders all pending chunks, then scrolls to and focuses the element that `findTarget` returns. */
export function revealElement(
  findTarget: () => HTMLElement | null | undefined,
  block: ScrollLogicalPosition = 'start',
): void {
  dispatchEvent(new Event(RENDER_ALL_EVENT));
  setTimeout(() => {
    const target = findTarget();
    if (!target) return;
    for (
      let details = target.closest('details');
      details;
      details = details.parentElement?.closest('details') ?? null
    )
      details.open = true;
    if (target.tabIndex < 0) target.tabIndex = -1;
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block });
  });
}
