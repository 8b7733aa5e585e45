import { getErrorMessage } from '../../../core/errors.ts';
import { hasHttpScheme } from '../../../markdown/value-inserter.ts';
import type { ControllerClient } from '../../controller-client.ts';
import type { PathOrigin } from '../../messages/run.ts';
import { createButton, createElement } from './dom.ts';

/** Requests local images from the controller immediately, and remote images on click. */
export function loadImages(container: HTMLElement, origin: PathOrigin, controller: ControllerClient): void {
  const pendingUrls = new Map<string, Promise<string>>();

  function requestImage(target: string, image: HTMLImageElement, placeholder: HTMLElement): void {
    const url =
      pendingUrls.get(target) ??
      controller.request('loadImage', { target, origin }).finally(() => pendingUrls.delete(target));
    pendingUrls.set(target, url);
    url.then(
      (src) => placeholder.replaceWith(Object.assign(image, { src })),
      (error: unknown) => (placeholder.textContent = `${image.alt || 'Image'}: ${getErrorMessage(error)}`),
    );
  }

  for (const image of container.querySelectorAll('img')) {
    const target = image.dataset.source ?? '';
    const name = image.alt || 'Image';
    const isRemote = hasHttpScheme(target);
    const placeholder: HTMLElement = isRemote
      ? createButton(
          'image-stand-in',
          `${name}: load from ${URL.canParse(target) ? new URL(target).host : target}`,
          () => {
            placeholder.textContent = `${name}: loading…`;
            requestImage(target, image, placeholder);
          },
        )
      : createElement('span', 'image-stand-in', name);
    placeholder.title = target;
    image.replaceWith(placeholder);
    if (!isRemote) requestImage(target, image, placeholder);
  }
}
