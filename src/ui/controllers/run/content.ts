import { AppError } from '../../../core/errors.ts';
import { hasHttpScheme } from '../../../markdown/value-inserter.ts';
import { formatMarkdownLink } from '../../../markdown/write.ts';
import type { RequestHandlers } from '../page-channel.ts';
import type { ContentPlatform, FileContent, RunPaths, RunnerConnection } from '../platform.ts';

const IMAGE_SUBTYPES = new Map([
  ['png', 'png'],
  ['jpg', 'jpeg'],
  ['jpeg', 'jpeg'],
  ['gif', 'gif'],
  ['webp', 'webp'],
  ['avif', 'avif'],
  ['bmp', 'bmp'],
  ['svg', 'svg+xml'],
]);

const getImageSubtype = (name: string): string | undefined =>
  IMAGE_SUBTYPES.get(/.\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? '');

const parseAttachmentId = (target: string): string | undefined => /^attachment:([\w-]+)$/i.exec(target)?.[1];

function toDataUrl({ name, base64 }: FileContent): string {
  const subtype = getImageSubtype(name);
  if (subtype === undefined) throw new AppError('invalid', `${name} is not an image.`);
  return `data:image/${subtype};base64,${base64}`;
}

/** Stores a file with run `runId` and returns a Markdown link to it. */
export async function addAttachment(
  runner: RunnerConnection,
  runId: string,
  { name, base64 }: FileContent,
): Promise<string> {
  const { id } = await runner.call('attachments/add', { id: runId, name, base64 });
  return `${getImageSubtype(name) ? '!' : ''}${formatMarkdownLink(name, `attachment:${id}`)}`;
}

/** Handles the links, images and copy buttons of a run page or a preview. */
export function createContentHandlers(
  runner: RunnerConnection,
  platform: ContentPlatform,
  getPaths: () => RunPaths,
): RequestHandlers<'openRun' | 'copyText' | 'openLink' | 'loadImage'> {
  const getAttachment = (attachment: string) => runner.call('attachments/get', { attachment });
  return {
    openRun: ({ id }) => platform.openRun(id),
    copyText: ({ text }) => platform.copyText(text),
    async openLink(link) {
      if (hasHttpScheme(link.target) || /^mailto:/i.test(link.target))
        return platform.openExternalUrl(link.target);
      const id = parseAttachmentId(link.target);
      if (id === undefined) return platform.openLinkedFile(link, getPaths());
      return platform.openAttachment(id, await getAttachment(id));
    },
    async loadImage(link) {
      if (hasHttpScheme(link.target)) return platform.fetchImage(link.target);
      const id = parseAttachmentId(link.target);
      return toDataUrl(
        await (id === undefined ? platform.readLinkedFile(link, getPaths()) : getAttachment(id)),
      );
    },
  };
}
