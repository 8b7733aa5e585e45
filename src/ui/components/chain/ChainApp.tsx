import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { useController } from '../../controller-client.ts';
import type { Diagram, DiagramNode } from '../../messages/charts.ts';
import { Button, Notice } from '../controls.tsx';
import { EdgeLayer, StepButton, describeOutgoingEdges } from './DiagramElements.tsx';
import { type Layout, type Point, computeLayout, findAdjacentNode } from './layout.ts';
import { useViewport } from './use-viewport.ts';

const ZOOM_STEP = 1.25;
/** Below this zoom factor, labels are too small to read. */
const MIN_READABLE_ZOOM = 0.75;

interface ChainAppProps {
  diagram: Diagram;
}

export function ChainApp({ diagram }: ChainAppProps) {
  const keys = diagram.boxes.map(({ key }) => key);
  const layout = useMemo(() => computeLayout(keys, diagram.edges), [JSON.stringify([keys, diagram.edges])]);
  if (keys.length === 0) return <Notice kind="info">No automations found.</Notice>;
  return layout ? (
    <ChainDiagram diagram={diagram} layout={layout} />
  ) : (
    <Notice kind="warning">
      <span>
        This chain of {keys.length.toLocaleString('en')} steps is too long to draw. To list the steps, use the
        Automations view or <code>yourturn chain</code>.
      </span>
    </Notice>
  );
}

function ChainDiagram({ diagram, layout }: ChainAppProps & { layout: Layout }) {
  const controller = useController();
  const boxes = useMemo(() => new Map(diagram.boxes.map((box) => [box.key, box])), [diagram]);
  const edgeDescriptions = useMemo(() => describeOutgoingEdges(diagram.edges, boxes), [diagram]);
  const edgeLayer = useMemo(() => <EdgeLayer layout={layout} boxes={boxes} />, [layout, boxes]);
  const { viewportRef, contentRef, zoom, applyZoom, getFitZoom, handlers } = useViewport(layout);
  const orderedKeys = [...layout.centers.keys()];
  const filterKeysByVariant = (variant: DiagramNode['variant']) =>
    orderedKeys.filter((key) => boxes.get(key)?.variant === variant);
  const openKeys = [...filterKeysByVariant('open'), ...filterKeysByVariant('blocked')];
  const lastEndedKey = orderedKeys.findLast(
    (key) => boxes.get(key)?.variant === 'ended' && boxes.get(key)?.run,
  );
  const [selectedKey, setSelectedKey] = useState(openKeys[0] ?? diagram.start ?? lastEndedKey ?? '');
  const currentKey = boxes.has(selectedKey) ? selectedKey : (orderedKeys[0] ?? '');

  const focusStep = (key: string | undefined, preventScroll = false) =>
    contentRef.current
      ?.querySelector<HTMLElement>(`[data-key="${CSS.escape(key ?? '')}"]`)
      ?.focus({ preventScroll });
  const createMoveHandler = (direction: Point) => () =>
    focusStep(findAdjacentNode(layout, currentKey, direction));
  const increaseZoom = () => applyZoom(zoom * ZOOM_STEP);
  const decreaseZoom = () => applyZoom(zoom / ZOOM_STEP);
  const zoomToFit = () => applyZoom(getFitZoom());

  function focusNextOpenStep(): void {
    const key = openKeys[(openKeys.indexOf(currentKey) + 1) % openKeys.length];
    if (key === undefined) return;
    applyZoom(zoom < MIN_READABLE_ZOOM ? 1 : zoom, undefined, layout.centers.get(key));
    focusStep(key, true);
  }

  function openStep(box: DiagramNode | undefined, preferFile: boolean): void {
    if (box?.file && (preferFile || box.run === null)) controller.send('editAutomation', { file: box.file });
    else if (box?.run) controller.send('openRun', { id: box.run });
  }

  const previousLayout = useRef(layout);
  useLayoutEffect(() => {
    const [before, after] = [previousLayout.current, layout].map(({ centers }) => centers.get(currentKey));
    if (previousLayout.current === layout) {
      applyZoom(getFitZoom() < MIN_READABLE_ZOOM ? 1 : getFitZoom(), undefined, after);
      if (document.hasFocus()) focusStep(currentKey, true);
    } else if (before && after) {
      // Steps were added or removed. Keep the current step at the same screen position.
      viewportRef.current?.scrollBy((after.x - before.x) * zoom, (after.y - before.y) * zoom);
    }
    previousLayout.current = layout;
  }, [layout]);

  useEffect(() => {
    const scrollCurrentStepIntoView = () =>
      contentRef.current
        ?.querySelector('[tabindex="0"]')
        ?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    addEventListener('resize', scrollCurrentStepIntoView);
    return () => removeEventListener('resize', scrollCurrentStepIntoView);
  }, []);

  const keyHandlers: Record<string, (event: KeyboardEvent) => void> = {
    ArrowUp: createMoveHandler({ x: 0, y: -1 }),
    ArrowDown: createMoveHandler({ x: 0, y: 1 }),
    ArrowLeft: createMoveHandler({ x: -1, y: 0 }),
    ArrowRight: createMoveHandler({ x: 1, y: 0 }),
    Home: () => focusStep(orderedKeys[0]),
    End: () => focusStep(orderedKeys.at(-1)),
    Enter: ({ shiftKey }) => openStep(boxes.get(currentKey), shiftKey),
    '+': increaseZoom,
    '=': increaseZoom,
    '-': decreaseZoom,
    '0': zoomToFit,
    o: focusNextOpenStep,
  };
  function handleKeyDown(event: KeyboardEvent): void {
    const handler = keyHandlers[event.key];
    if (!handler || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    handler(event);
  }

  return (
    <>
      <header class="chart-head">
        <div>
          <h1>{diagram.title}</h1>
          <p class="muted" role="status">
            {diagram.headline}
          </p>
        </div>
        <div class="tools" role="group" aria-label="View">
          {openKeys.length > 0 && (
            <Button kind="quiet" icon="target" title="O" onClick={focusNextOpenStep}>
              Go to Open
            </Button>
          )}
          <Button kind="quiet" icon="screen-full" title="0" onClick={zoomToFit}>
            Fit
          </Button>
          <Button kind="quiet" icon="zoom-out" title="Zoom out (-)" onClick={decreaseZoom}>
            <span class="sr-only">Zoom out</span>
          </Button>
          <Button kind="quiet" title="Actual size" onClick={() => applyZoom(1)}>
            {Math.round(zoom * 100)}%
          </Button>
          <Button kind="quiet" icon="zoom-in" title="Zoom in (+)" onClick={increaseZoom}>
            <span class="sr-only">Zoom in</span>
          </Button>
        </div>
      </header>
      {diagram.warnings.map((warning) => (
        <Notice key={warning} kind="warning">
          {warning}
        </Notice>
      ))}
      <div
        class="frame"
        ref={viewportRef}
        role="group"
        aria-label="Steps. Arrow keys move, Enter opens."
        onKeyDown={handleKeyDown}
        {...handlers}
      >
        <div
          class="sheet"
          ref={contentRef}
          style={{ width: `${layout.width * zoom}px`, height: `${layout.height * zoom}px` }}
        >
          <div class="drawing" style={{ transform: `scale(${zoom})` }}>
            {edgeLayer}
            {[...layout.centers].map(([key, center]) => {
              const box = boxes.get(key);
              return (
                box && (
                  <StepButton
                    key={key}
                    box={box}
                    center={center}
                    edgeDescription={edgeDescriptions.get(key) ?? ''}
                    isCurrent={key === currentKey}
                    onFocus={() => setSelectedKey(key)}
                    onOpen={(preferFile) => openStep(box, preferFile)}
                  />
                )
              );
            })}
          </div>
        </div>
      </div>
    </>
  );
}
