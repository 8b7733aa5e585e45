import type { StepKind } from '../step-kinds.ts';
import { formatSuggestion } from '../suggest.ts';
import { type Span, createRangeLocator } from '../syntax/text.ts';
import type { Diagnostic, Range, Reference } from '../types.ts';

/** Collects the diagnostics and references of one file during parsing. */
export class ParseContext {
  readonly text: string;
  readonly getRange: (span: Span) => Range;
  readonly diagnostics: Diagnostic[] = [];
  readonly references: Reference[] = [];
  /** Set before the other keys are parsed, because it determines which of them apply. */
  by: StepKind = 'person';

  constructor(text: string) {
    this.text = text;
    this.getRange = createRangeLocator(text);
  }

  /** Returns undefined, so that a schema can report an error and return in one statement. */
  reportError(span: Span, code: string, message: string, replacement?: string): undefined {
    const fix = replacement === undefined ? {} : { replacement };
    this.diagnostics.push({ ...this.getRange(span), severity: 'error', code, message, ...fix });
    return undefined;
  }

  reportWithSuggestion(span: Span, code: string, message: string, suggestion: string | undefined): undefined {
    return this.reportError(span, code, message + formatSuggestion(suggestion), suggestion);
  }

  reportWarning(span: Span, code: string, message: string): void {
    this.diagnostics.push({ ...this.getRange(span), severity: 'warning', code, message });
  }
}
