/** Matches CSI (color, cursor), OSC (title, link) and character set sequences, including one truncated at the end. */
const ANSI_ESCAPE_PATTERN =
  // oxlint-disable-next-line no-control-regex
  /\x1b(?:\[[0-?]*[ -/]*(?:[@-~]|$)|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;
const CONTROL_CHARACTER_PATTERN = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/**
 * Strips escape sequences and control characters from `output`, and keeps only the last carriage-return overwrite of
 * each line.
 */
export function normalizeTerminalOutput(output: string): string {
  const text = output.replace(ANSI_ESCAPE_PATTERN, '');
  const getLastOverwrite = (line: string) => line.split('\r').findLast((part) => part !== '') ?? '';
  return (text.includes('\r') ? text.split('\n').map(getLastOverwrite).join('\n') : text).replace(
    CONTROL_CHARACTER_PATTERN,
    '',
  );
}

/**
 * Splits `text` into blocks of at most `maxLength`, at line ends where possible. `remainder` is the incomplete last
 * block.
 */
export function splitIntoBlocks(text: string, maxLength: number): { blocks: string[]; remainder: string } {
  const blocks: string[] = [];
  let start = 0;
  while (text.length - start > maxLength) {
    const candidate = text.slice(start, start + maxLength);
    const length = candidate.lastIndexOf('\n') + 1 || candidate.replace(/[\ud800-\udbff]$/, '').length;
    blocks.push(candidate.slice(0, length));
    start += length;
  }
  return { blocks, remainder: text.slice(start) };
}
