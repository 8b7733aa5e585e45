import { createVSIX } from '@vscode/vsce';

/** Packages the build output. If `packagePath` is undefined, vsce derives the file name from the manifest. */
export function packVsix(packagePath) {
  return createVSIX({
    packagePath,
    // The extension details page loads only https images and links, so the README's relative ones would break.
    readmePath: 'media/details.md',
    dependencies: false,
    allowMissingRepository: true,
    allowUnusedFilesPattern: true,
    rewriteRelativeLinks: false,
  });
}
