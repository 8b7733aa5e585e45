import type { ComponentChildren } from 'preact';
import { useEffect, useId, useState } from 'preact/hooks';
import { useController } from '../controller-client.ts';

export const COPIED_LABEL_DURATION_MS = 1500;

export const Icon = ({ name }: { name: string }) => (
  <span class={`codicon codicon-${name}`} aria-hidden="true" />
);

interface ButtonProps {
  kind?: 'primary' | 'secondary' | 'quiet' | 'link';
  icon?: string;
  title?: string;
  onClick: () => void;
  children: ComponentChildren;
}

export function Button({ kind = 'secondary', icon, title, onClick, children }: ButtonProps) {
  return (
    <button type="button" class={kind} title={title} onClick={() => onClick()}>
      {icon && <Icon name={icon} />}
      <span>{children}</span>
    </button>
  );
}

export function CopyButton({ text }: { text: string | (() => string) }) {
  const controller = useController();
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied ? setTimeout(() => setCopied(false), COPIED_LABEL_DURATION_MS) : undefined;
    return () => clearTimeout(timer);
  }, [copied]);
  const copyText = () => {
    controller.send('copyText', { text: typeof text === 'string' ? text : text() });
    setCopied(true);
  };
  return (
    <Button kind="quiet" icon="copy" onClick={copyText}>
      {copied ? 'Copied' : 'Copy'}
    </Button>
  );
}

interface SectionProps {
  title: string;
  name?: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, name = '', tools, children }: SectionProps) {
  const id = useId();
  return (
    <section class={`section ${name}`} aria-labelledby={id}>
      <div class="section-head">
        <h2 id={id}>{title}</h2>
        {tools}
      </div>
      {children}
    </section>
  );
}

export function Notice({
  kind,
  children,
}: {
  kind: 'info' | 'warning' | 'error';
  children: ComponentChildren;
}) {
  return (
    <div class={`notice ${kind}`} role={kind === 'info' ? 'status' : 'alert'}>
      <Icon name={kind} />
      <div class="notice-body">{children}</div>
    </div>
  );
}

/** A scroll container for long content, which keeps the content after it reachable without truncation. */
export function ScrollArea({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <div class="scroller" role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
}

export function Time({ at }: { at: string }) {
  const date = new Date(at);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  return (
    <time dateTime={at} title={date.toString()}>
      {date.toLocaleString(undefined, {
        year,
        month: 'short',
        day: 'numeric',
        hour: 'numeric',
        minute: '2-digit',
      })}
    </time>
  );
}
