import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Layout, Point } from './layout.ts';

const MIN_ZOOM = 0.02;
const MAX_ZOOM = 2;
const WHEEL_DELTA_PER_DOUBLING = 300;

/** Zooms the diagram inside a scroll container, so that panning uses native scrolling. */
export function useViewport(layout: Layout) {
  const viewportRef = useRef<HTMLDivElement>(null);
  const contentRef = useRef<HTMLDivElement>(null);
  const [zoom, setZoom] = useState(1);
  const zoomAnchor = useRef<{ point: Point; screen: Point }>(undefined);

  function getViewportCenter(): Point {
    const { x = 0, y = 0, width = 0, height = 0 } = viewportRef.current?.getBoundingClientRect() ?? {};
    return { x: x + width / 2, y: y + height / 2 };
  }

  /** Scrolls so that `point`, in diagram coordinates, is at `screen`, in client coordinates. */
  function scrollToPoint(point: Point, screen = getViewportCenter()): void {
    const { x = 0, y = 0 } = contentRef.current?.getBoundingClientRect() ?? {};
    viewportRef.current?.scrollBy(x + point.x * zoom - screen.x, y + point.y * zoom - screen.y);
  }

  function applyZoom(requestedZoom: number, screen = getViewportCenter(), point?: Point): void {
    const { x = 0, y = 0 } = contentRef.current?.getBoundingClientRect() ?? {};
    const clampedZoom = Math.min(MAX_ZOOM, Math.max(MIN_ZOOM, requestedZoom));
    const anchorPoint = point ?? { x: (screen.x - x) / zoom, y: (screen.y - y) / zoom };
    if (clampedZoom === zoom) return scrollToPoint(anchorPoint, screen);
    zoomAnchor.current = { screen, point: anchorPoint };
    setZoom(clampedZoom);
  }

  useLayoutEffect(
    () => zoomAnchor.current && scrollToPoint(zoomAnchor.current.point, zoomAnchor.current.screen),
    [zoom],
  );

  function getFitZoom(): number {
    const { offsetWidth = 0, offsetHeight = 0 } = viewportRef.current ?? {};
    return Math.min(1, (offsetWidth - 2) / layout.width, (offsetHeight - 2) / layout.height);
  }

  const handlers = {
    onWheel(event: WheelEvent) {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      applyZoom(zoom * 2 ** (-event.deltaY / WHEEL_DELTA_PER_DOUBLING), {
        x: event.clientX,
        y: event.clientY,
      });
    },
    onPointerDown({ target, pointerId, pointerType, button }: PointerEvent) {
      const isBackground = target instanceof Element && !target.closest('button');
      if (isBackground && pointerType === 'mouse' && button === 0)
        viewportRef.current?.setPointerCapture(pointerId);
    },
    onPointerMove({ pointerId, movementX, movementY }: PointerEvent) {
      if (viewportRef.current?.hasPointerCapture(pointerId))
        viewportRef.current.scrollBy(-movementX, -movementY);
    },
  };

  return { viewportRef, contentRef, zoom, applyZoom, getFitZoom, handlers };
}
