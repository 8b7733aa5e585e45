import type { MarkedExtension } from 'marked';
import markedFootnote from 'marked-footnote';

// Matches the first line and any paragraph continuation or indented lines.
const FOOTNOTE_DEFINITION_PATTERN =
  /^\[\^[^\]\n]+\]:.*(?:\n+ {4}.*|\n(?! {0,3}(?:\[[^\]\n]+\]:|#|[-*+] |>|```)) {0,3}\S.*)*/;

/**
 * Creates GitHub-style footnotes. The unmodified plugin ends a footnote at the first line indented by fewer than four
 * spaces.
 */
export function createFootnoteExtension(prefixId: string): MarkedExtension {
  // The plugin would put the label into the back link's attribute unescaped.
  const plugin = markedFootnote({ prefixId, backRefLabel: 'Back to the text' });
  for (const extension of plugin.extensions ?? []) {
    if (extension.name !== 'footnote' || !('tokenizer' in extension)) continue;
    const { tokenizer } = extension;
    extension.tokenizer = function (source, tokens) {
      const raw = FOOTNOTE_DEFINITION_PATTERN.exec(source)?.[0] ?? '';
      const token = tokenizer.call(this, raw.replace(/\n {0,3}(?=\S)/g, '\n    '), tokens);
      return token && { ...token, raw };
    };
  }
  return plugin;
}
