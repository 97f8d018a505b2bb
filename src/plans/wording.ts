/** Where a value lies within another: field names and list positions. */
export type Path = readonly PropertyKey[];

const MAX_QUOTED_LENGTH = 80;

/** Makes a user's text safe to show in a message: escaped, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}

/** As in `files[2].name`. */
export function formatPath(path: Path): string {
  return path
    .map((key, at) => (typeof key === "number" ? `[${key}]` : `${at > 0 ? "." : ""}${String(key)}`))
    .join("");
}

/** As in `"a", "b" and 7 more`. */
export function quoteAll(names: readonly string[], most = 20): string {
  const shown = names.slice(0, most).map(quote).join(", ");
  return names.length > most ? `${shown} and ${formatCount(names.length - most)} more` : shown;
}

/** As in `100,000`, without the cost of loading `Intl`. */
export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** Says what was found where something else was expected. */
export function describeValue(value: unknown): string {
  if (typeof value === "string") return `the text ${quote(value)}`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  return Array.isArray(value) ? "a list" : "an object";
}
