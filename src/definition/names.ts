const MAX_NAME_LENGTH = 100;
const MAX_GENERATED_NAME_LENGTH = 60;
const WINDOWS_DEVICE_NAME_PATTERN = /^(?:con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³])(?:\.|$)/i;

/**
 * Returns an error message if `name` is invalid. The file is committed, so its name must be valid on every operating
 * system.
 */
export function validateAutomationName(name: string): string | undefined {
  if (name.trim() === '') return 'A name cannot be empty.';
  if (/[\p{Cc}\p{Cf}]/u.test(name)) return 'A name cannot contain control or invisible characters.';
  const reservedCharacter = /[<>:"/\\|?*]/.exec(name);
  if (reservedCharacter)
    return `A name cannot contain ${reservedCharacter[0]}, because it is also a file name.`;
  if (/^[\s.-]/.test(name)) return 'A name cannot begin with a space, a dot or a hyphen.';
  if (/[\s.]$/.test(name)) return 'A name cannot end with a space or a dot.';
  if (/\.md$/i.test(name)) return 'A name cannot end with ".md". The extension is added automatically.';
  if (WINDOWS_DEVICE_NAME_PATTERN.test(name)) return `"${name}" is a reserved file name on Windows.`;
  if (name.toLowerCase() === 'readme')
    return 'A README.md is never read as an automation. Choose another name.';
  if (name.length > MAX_NAME_LENGTH || new TextEncoder().encode(name).length > 2 * MAX_NAME_LENGTH) {
    return 'The name is too long for a file name.';
  }
  return undefined;
}

export const convertNameToTitle = (name: string): string =>
  name.replace(/[-_]+/g, ' ').replace(/^./u, (first) => first.toUpperCase());

/** Derives a valid automation name from `title`. */
export function convertTitleToName(title: string): string {
  const tokens = title
    .replace(/\{\{.*?\}\}/g, ' ')
    .normalize('NFC')
    .toLowerCase()
    .replace(/['’]/g, '')
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu);
  const name = Array.from(tokens?.join('-') ?? 'step')
    .slice(0, MAX_GENERATED_NAME_LENGTH)
    .join('')
    .replace(/-$/, '');
  return validateAutomationName(name) === undefined ? name : `${Array.from(name).slice(0, 20).join('')}-step`;
}
