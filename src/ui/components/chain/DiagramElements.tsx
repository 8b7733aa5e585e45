import type { DiagramEdge, DiagramNode } from '../../messages/charts.ts';
import { Icon } from '../controls.tsx';
import { type Layout, NODE_SIZE, type Point } from './layout.ts';

const EDGE_DESCRIPTIONS: Record<DiagramEdge['kind'], string> = {
  finished: 'then',
  join: 'joins at',
  destination: 'may choose',
  'send-back': 'sends back to',
  failed: 'on failure',
};

export function EdgeLayer({ layout, boxes }: { layout: Layout; boxes: Map<string, DiagramNode> }) {
  const isIdleEdge = ({ to, kind }: DiagramEdge) => kind !== 'send-back' && boxes.get(to)?.variant === 'idle';
  return (
    <svg width={layout.width} height={layout.height} aria-hidden="true">
      {Object.keys(EDGE_DESCRIPTIONS).map((kind) => (
        <marker
          key={kind}
          id={kind}
          class={`line ${kind}`}
          markerUnits="userSpaceOnUse"
          markerWidth="9"
          markerHeight="10"
          refX="8"
          refY="5"
          orient="auto"
        >
          <polygon points="0,1 9,5 0,9" />
        </marker>
      ))}
      {layout.lines.map((line, index) => (
        <g key={index} class={`line ${line.kind} ${isIdleEdge(line) ? 'idle' : ''}`}>
          <title>{line.label}</title>
          <path d={line.path} marker-end={`url(#${line.kind})`} />
          {line.text && <text {...line.labelPosition}>{line.text}</text>}
        </g>
      ))}
    </svg>
  );
}

/** Returns a screen reader description of each step's outgoing edges, by step key. */
export function describeOutgoingEdges(
  edges: DiagramEdge[],
  boxes: Map<string, DiagramNode>,
): Map<string, string> {
  const descriptions = new Map<string, string>();
  for (const { kind, from, to, label } of edges) {
    const description = `${EDGE_DESCRIPTIONS[kind]} ${boxes.get(to)?.title}${label ? ` (${label})` : ''}`;
    descriptions.set(
      from,
      descriptions.has(from) ? `${descriptions.get(from)}; ${description}` : description,
    );
  }
  return descriptions;
}

interface StepButtonProps {
  box: DiagramNode;
  center: Point;
  edgeDescription: string;
  isCurrent: boolean;
  onFocus: () => void;
  onOpen: (preferFile: boolean) => void;
}

export function StepButton({ box, center, edgeDescription, isCurrent, onFocus, onOpen }: StepButtonProps) {
  const { key, title, status, detail, round, variant, icon, color } = box;
  const hint =
    box.run === null ? 'Click to open its file' : 'Click to open the run, Shift+click for its file';
  const style = {
    left: `${center.x - NODE_SIZE.width / 2}px`,
    top: `${center.y - NODE_SIZE.height / 2}px`,
    width: `${NODE_SIZE.width}px`,
    height: `${NODE_SIZE.height}px`,
    '--accent': color ? `var(--vscode-${color.replace('.', '-')})` : 'var(--muted)',
  };
  return (
    <button
      type="button"
      class={`step ${variant}`}
      style={style}
      data-key={key}
      tabIndex={isCurrent ? 0 : -1}
      title={[title, detail, hint].filter(Boolean).join('\n')}
      aria-description={edgeDescription}
      onFocus={onFocus}
      onClick={({ shiftKey }) => onOpen(shiftKey)}
    >
      <Icon name={icon.replace('~spin', ' codicon-modifier-spin')} />
      <strong>{title}</strong>
      <span class="status">
        <span>{status}</span>
        {round > 1 && <span class="round">round {round}</span>}
      </span>
      <span class="detail muted">{detail}</span>
    </button>
  );
}
