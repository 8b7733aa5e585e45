import { useState } from 'preact/hooks';
import { useController } from '../../controller-client.ts';
import type { EventData } from '../../messages/index.ts';
import { Button, Notice, ScrollArea, Section } from '../controls.tsx';
import { toSentenceCase } from './common.tsx';

export function Changes({ total, recent, errorMessage }: EventData<'changes'>) {
  const controller = useController();
  const [sinceLastRound, setSinceLastRound] = useState(false);
  const changes = (sinceLastRound ? recent : undefined) ?? total;
  if (errorMessage) return <Notice kind="warning">{errorMessage}</Notice>;
  if (!changes) return null;
  const openChanges = (file?: string) => controller.send('openChanges', { sinceLastRound, file });
  return (
    <Section title="Changes">
      <div class="card">
        <div class="card-head changes-head">
          <span>
            <strong>{changes.branch}</strong> <span class="muted">at {changes.head.slice(0, 7)}</span>
          </span>
          {recent && (
            <label>
              <input
                type="checkbox"
                checked={sinceLastRound}
                onChange={() => setSinceLastRound(!sinceLastRound)}
              />
              Since the last round
            </label>
          )}
          {changes.files.length > 0 && (
            <Button kind="quiet" icon="diff-multiple" onClick={openChanges}>
              Open Diff
            </Button>
          )}
          <Button kind="quiet" icon="folder-opened" onClick={() => controller.send('openWorktree', {})}>
            Open Worktree
          </Button>
        </div>
        <ScrollArea label="Changed files">
          {changes.files.length === 0 && <p class="muted">No changed files.</p>}
          <ol class="rows">
            {changes.files.map(({ path, oldPath, status, added, removed }) => (
              <li key={path}>
                <span class="muted">{toSentenceCase(status)}</span>
                <span>
                  <Button kind="link" onClick={() => openChanges(path)}>
                    {path}
                  </Button>{' '}
                  <span class="muted">
                    {oldPath && `from ${oldPath} `}+{added} −{removed}
                  </span>
                </span>
              </li>
            ))}
          </ol>
        </ScrollArea>
      </div>
    </Section>
  );
}
