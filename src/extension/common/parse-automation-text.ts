import { parseAutomation } from '../../definition/parsing/parse-automation.ts';
import type { ParsedAutomation } from '../../definition/types.ts';

// The parser dominates the bundle size, so only lazily loaded commands may import this module.

/** Parses `text` without reading the file that its `instructions` key references. */
export const parseAutomationText = (text: string): ParsedAutomation =>
  parseAutomation({ name: 'draft', personal: true, text, read: () => ({ text: '' }) });
