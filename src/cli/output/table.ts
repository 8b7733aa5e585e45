import { type Style, applyStyle, toSingleLine } from './text.ts';

export interface Column<Row> {
  heading: string;
  value: (row: Row) => string | null;
  style?: (row: Row) => Style | undefined;
  /** Whether cells may be truncated to fit the terminal. */
  isTruncatable?: boolean;
  /** Whether the column is dropped first when truncation is not enough. */
  isOptional?: boolean;
}

type MeasureWidth = (text: string) => number;

const COLUMN_GAP = '  ';
const MIN_COLUMN_WIDTH = 12;

const isAscii = (text: string): boolean => /^[ -~]*$/.test(text);

/** Loads `string-width` only for non-ASCII `cells`, because loading it takes as long as the rest of a command. */
async function createWidthMeasurer(cells: string[]): Promise<MeasureWidth> {
  if (cells.every(isAscii)) return (text) => text.length;
  const { stringWidth } = await import('./string-width.ts');
  const widthCache = new Map<string, number>();
  // Caches by non-ASCII sequence, since these repeat across rows and are slow to measure.
  const getCachedWidth = (sequence: string): number =>
    widthCache.get(sequence) ?? widthCache.set(sequence, stringWidth(sequence)).get(sequence) ?? 0;
  return (text) =>
    (text.match(/[ -~]?[^ -~]+/g) ?? []).reduce(
      (sum, sequence) => sum + getCachedWidth(sequence) - sequence.length,
      text.length,
    );
}

/** Created lazily, because construction is slow. */
let graphemeSegmenter: Intl.Segmenter | undefined;

function truncateText(text: string, width: number, measureWidth: MeasureWidth): string {
  if (measureWidth(text) <= width) return text;
  if (isAscii(text.slice(0, width))) return `${text.slice(0, width - 1)}…`;
  let [prefix, usedWidth] = ['', 0];
  for (const { segment } of (graphemeSegmenter ??= new Intl.Segmenter()).segment(text)) {
    usedWidth += measureWidth(segment);
    if (usedWidth >= width) break;
    prefix += segment;
  }
  return `${prefix}…`;
}

type SizedColumn = Pick<Column<never>, 'isTruncatable' | 'isOptional'> & { width: number };

const getTotalWidth = (widths: number[]): number =>
  widths.reduce((sum, width) => sum + width + COLUMN_GAP.length, -COLUMN_GAP.length);

/** Drops the columns that do not fit in `availableWidth`, then narrows the widest remaining ones. */
function fitColumns<C extends SizedColumn>(allColumns: C[], availableWidth: number): C[] {
  const getMinWidth = ({ width, isTruncatable }: SizedColumn): number =>
    isTruncatable ? Math.min(width, MIN_COLUMN_WIDTH) : width;
  const columns = allColumns.map((column) => ({
    ...column,
    width: column.isTruncatable ? Math.min(column.width, availableWidth) : column.width,
  }));
  while (columns.length > 1 && getTotalWidth(columns.map(getMinWidth)) > availableWidth) {
    // With no optional column the index is -1, which removes the last column.
    columns.splice(
      columns.findLastIndex(({ isOptional }) => isOptional),
      1,
    );
  }
  for (let excess = getTotalWidth(columns.map(({ width }) => width)) - availableWidth; excess > 0; excess--) {
    const [widest] = columns
      .filter((column) => column.width > getMinWidth(column))
      .toSorted((a, b) => b.width - a.width);
    if (widest) widest.width--;
  }
  return columns;
}

/** Formats `rows` to fit the terminal; piped output is not truncated. Empty columns are omitted. */
export async function formatTable<Row>(rows: Row[], columns: Column<Row>[]): Promise<string[]> {
  const nonEmptyColumns = columns
    .map((column) => ({ ...column, cells: rows.map((row) => toSingleLine(column.value(row) ?? '')) }))
    .filter(({ cells }) => cells.some(Boolean));
  const measureWidth = await createWidthMeasurer(nonEmptyColumns.flatMap(({ cells }) => cells));
  const sizedColumns = nonEmptyColumns.map((column) => ({
    ...column,
    width: column.cells.reduce((widest, cell) => Math.max(widest, measureWidth(cell)), column.heading.length),
  }));
  const visibleColumns = process.stdout.columns
    ? fitColumns(sizedColumns, process.stdout.columns)
    : sizedColumns;
  const hiddenHeadings = sizedColumns
    .map(({ heading }) => heading)
    .filter((candidate) => !visibleColumns.some(({ heading }) => heading === candidate));

  const formatLine = (
    getCell: (column: (typeof sizedColumns)[number]) => [string, Style | undefined],
  ): string =>
    visibleColumns
      .map((column) => {
        const [cell, style] = getCell(column);
        const text = truncateText(cell, column.width, measureWidth);
        return (
          (style && text ? applyStyle(style, text) : text) +
          ' '.repeat(Math.max(0, column.width - measureWidth(text)))
        );
      })
      .join(COLUMN_GAP)
      .trimEnd();

  return [
    formatLine(({ heading }) => [heading, 'dim']),
    ...rows.map((row, index) => formatLine(({ cells, style }) => [cells[index] ?? '', style?.(row)])),
    ...(hiddenHeadings.length > 0
      ? [applyStyle('dim', `Hidden columns: ${hiddenHeadings.join(', ').toLowerCase()}.`)]
      : []),
  ];
}

/** Formats one label and value per line, omitting pairs without a value. */
export function formatKeyValues(pairs: [label: string, value: string | null | undefined][]): string[] {
  const entries = pairs.flatMap(([label, value]) =>
    value ? [[toSingleLine(label), toSingleLine(value)] as const] : [],
  );
  const width = Math.max(...entries.map(([label]) => label.length));
  return entries.map(([label, value]) => applyStyle('dim', label.padEnd(width)) + COLUMN_GAP + value);
}
