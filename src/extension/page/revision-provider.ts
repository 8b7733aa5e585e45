import { type Disposable, Uri, commands, workspace } from 'vscode';
import type { BranchChanges } from '../../protocol/views.ts';
import { GitBlobReader } from './git-blob-reader.ts';

const REVISION_SCHEME = 'yourturn-revision';

const toRevisionUri = (root: string, commit: string, file: string): Uri =>
  Uri.from({
    scheme: REVISION_SCHEME,
    path: `/${file}`,
    query: new URLSearchParams({ root, commit }).toString(),
  });

/** Opens the changed `files` in the multi-file diff editor. */
export async function openDiff(title: string, { root, base, head, files }: BranchChanges): Promise<void> {
  const resources = files.map(({ path, oldPath, status }) => [
    toRevisionUri(root, head, path),
    status === 'added' ? undefined : toRevisionUri(root, base, oldPath ?? path),
    status === 'deleted' ? undefined : toRevisionUri(root, head, path),
  ]);
  await commands.executeCommand('vscode.changes', title, resources);
}

/** Registers a content provider for files at a specific commit. */
export function registerRevisionProvider(): Disposable {
  const blobReader = new GitBlobReader();
  return workspace.registerTextDocumentContentProvider(REVISION_SCHEME, {
    provideTextDocumentContent({ path, query }) {
      const { root = '', commit = '' } = Object.fromEntries(new URLSearchParams(query));
      return blobReader.readText(root, commit, path.slice(1));
    },
  });
}
