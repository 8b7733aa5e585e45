import { useEffect, useState } from 'preact/hooks';
import { Button } from '../controls.tsx';
import { revealElement } from '../markdown/dom.ts';

const findAnswerForm = () => document.querySelector('.answer');

/** Shown while the answer form is out of view, because the Submit button is always visible. */
export function GoToAnswerButton() {
  const [inView, setInView] = useState(true);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => setInView(entries.at(-1)?.isIntersecting ?? true),
      {
        // The action bar covers the bottom of the window.
        rootMargin: '0px 0px -100px',
        root: document,
      },
    );
    const target = findAnswerForm();
    if (target) observer.observe(target);
    return () => observer.disconnect();
  }, []);
  if (inView) return null;
  const revealAnswerForm = () =>
    revealElement(
      () => findAnswerForm()?.querySelector<HTMLElement>('input, select, textarea:not([hidden]), .preview'),
      'center',
    );
  return (
    <Button kind="quiet" icon="edit" title="Go to the fields and the response" onClick={revealAnswerForm}>
      Answer
    </Button>
  );
}
