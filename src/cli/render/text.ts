// Text from models, plans and errors passes through here, so that a terminal shows it and never obeys it.

/** Control codes other than tab and line feed, and the marks that reorder or break a line. */
const UNSAFE = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

function escapeUnsafe(text: string): string {
  return text.replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function printable(text: string): string {
  return escapeUnsafe(text.replaceAll("\r\n", "\n"));
}

export function oneLine(text: string): string {
  return escapeUnsafe(text.replace(/\s+/g, " ").trim());
}

/** JSON leaves some control codes as they are. Escaped, they still parse to the same value. */
export function jsonText(value: unknown, indent?: number): string {
  return escapeUnsafe(JSON.stringify(value, undefined, indent));
}

/** One argument, as a POSIX shell would take it. */
export function shellWord(word: string): string {
  return /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : `'${escapeUnsafe(word).replaceAll("'", "'\\''")}'`;
}
