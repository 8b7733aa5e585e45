import { type EdgeLabel, Graph, type GraphLabel, type NodeLabel, type Point, layout } from '@dagrejs/dagre';
import type { DiagramEdge } from '../../messages/charts.ts';

export type { Point };

/** All nodes have the same size, so that a state change does not affect the layout. */
export const NODE_SIZE = { width: 232, height: 72 };

const MAX_LABEL_LENGTH = 28;
const CHARACTER_WIDTH_PX = 6.5;
const DEFAULT_EDGE_LABELS: Partial<Record<DiagramEdge['kind'], string>> = {
  'send-back': 'send back',
  failed: 'if it fails',
};

export interface Layout {
  width: number;
  height: number;
  /** Node centers by key, in reading order. */
  centers: Map<string, Point>;
  lines: (DiagramEdge & { path: string; text: string; labelPosition: Point })[];
}

function formatEdgeLabel({ kind, label }: DiagramEdge): string {
  const condition = label !== null && kind !== 'destination' ? `if ${label}` : label;
  const characters = Array.from([DEFAULT_EDGE_LABELS[kind], condition].filter(Boolean).join(', '));
  return characters.length > MAX_LABEL_LENGTH
    ? `${characters.slice(0, MAX_LABEL_LENGTH - 1).join('')}…`
    : characters.join('');
}

/**
 * Builds a path through `points` with rounded corners. The last segment is straight so that the arrowhead points at
 * its node.
 */
function buildSvgPath(points: Point[]): string {
  const parts = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? 'M' : 'L'}${x},${y}`;
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return parts.join(' ');
}

/** Returns undefined if the chain is so long that dagre's recursion overflows the stack. */
export function computeLayout(keys: readonly string[], edges: DiagramEdge[]): Layout | undefined {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ nodesep: 28, ranksep: 44, edgesep: 24, marginx: 24, marginy: 24 });
  for (const key of keys) graph.setNode(key, { ...NODE_SIZE });
  const edgeLayouts = edges.map((edge, index) => {
    const text = formatEdgeLabel(edge);
    // Reverse send-back edges for layout, so that they do not invert the order of the steps.
    const isBack = edge.kind === 'send-back';
    const size = text ? { width: text.length * CHARACTER_WIDTH_PX, height: 16 } : {};
    const label: EdgeLabel = { ...size, labelpos: 'c', weight: isBack ? 1 : 4 };
    graph.setEdge(isBack ? edge.to : edge.from, isBack ? edge.from : edge.to, label, String(index));
    return { edge, text, isBack, label };
  });
  try {
    layout(graph);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
  const toPoint = ({ x = 0, y = 0 }: Partial<Point>): Point => ({ x, y });
  const centers = keys
    .map((key) => [key, toPoint(graph.node(key))] as const)
    .toSorted(([, a], [, b]) => a.y - b.y || a.x - b.x);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    centers: new Map(centers),
    lines: edgeLayouts.map(({ edge, text, isBack, label }) => {
      const { points = [] } = label;
      return {
        ...edge,
        text,
        labelPosition: toPoint(label),
        path: buildSvgPath(isBack ? points.toReversed() : points),
      };
    }),
  };
}

/**
 * Returns the key of the closest node in `direction`: in the adjacent row if vertical, in the same row if horizontal.
 */
export function findAdjacentNode({ centers }: Layout, key: string, direction: Point): string | undefined {
  const from = centers.get(key);
  if (!from) return undefined;
  return [...centers]
    .map(([other, { x, y }]) => ({ other, x: x - from.x, y: y - from.y }))
    .filter(({ x, y }) => x * direction.x + y * direction.y > 0 && (direction.y !== 0 || y === 0))
    .toSorted((a, b) => Math.abs(a.y) - Math.abs(b.y) || Math.abs(a.x) - Math.abs(b.x))[0]?.other;
}
