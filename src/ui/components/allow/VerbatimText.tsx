/** Matches control, bidirectional and joining characters, and spaces that a shell does not treat as whitespace. */
const INVISIBLE_CHARACTER_PATTERN = /([^\P{Cc}\t\n]|[\p{Cf}\p{Default_Ignorable_Code_Point}]|[^\P{Z} ])/u;

const formatCodePoint = (character: string): string =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;

/** Renders `text` for a trust decision, showing invisible characters as code points. */
export function VerbatimText({ text }: { text: string }) {
  const parts = text.replace(/\r(?=\n|$)/g, '').split(INVISIBLE_CHARACTER_PATTERN);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 === 0 ? (
          part
        ) : (
          <mark key={index} class="unseen" title="Invisible character">
            {formatCodePoint(part)}
          </mark>
        ),
      )}
    </>
  );
}
