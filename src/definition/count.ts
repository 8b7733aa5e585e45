/** Formats `count` with a pluralized `noun`: `1 run`, `2 runs`. */
export const formatCount = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;
