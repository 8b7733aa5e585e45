import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

export type UriResolver = (file: string) => string;

/**
 * Maps the catalog's real paths to editor URIs. An editor treats a symlinked or differently spelled path as another
 * file.
 */
export class UriMapper {
  private readonly urisByFile = new Map<string, string>();
  private readonly editorDirectories = new Map<string, string>();

  /**
   * Records `uri` as the editor's URI for `file`, and the editor's path for the parent of its automations directory.
   */
  registerUri(file: string, uri: string): void {
    this.urisByFile.set(file, uri);
    this.editorDirectories.set(
      path.dirname(path.dirname(file)),
      path.dirname(path.dirname(fileURLToPath(uri))),
    );
  }

  readonly getUri: UriResolver = (file) =>
    this.urisByFile.get(file) ?? pathToFileURL(this.toEditorPath(file)).href;

  private toEditorPath(file: string): string {
    const directory = path.dirname(file);
    if (directory === file) return file;
    return path.join(
      this.editorDirectories.get(directory) ?? this.toEditorPath(directory),
      path.basename(file),
    );
  }
}
