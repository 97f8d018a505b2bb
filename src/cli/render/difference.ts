import type { Paint } from "./paint.ts";
import { printable } from "./text.ts";

const MOST_LINES = 20;
const LINE_LENGTH = 200;
/** How much of a long line is shown ahead of its first change. */
const LEAD = 40;

/** Only the lines in which two values differ: the first one's after `-`, the second one's after `+`. */
export function differenceOf(before: unknown, after: unknown, paint: Paint): string[] {
  const [old, fresh] = [linesOf(before), linesOf(after)];
  let [gone, come] = [without(old, fresh), without(fresh, old)];
  if (gone.length + come.length === 0) [gone, come] = [moved(old, fresh), moved(fresh, old)];
  const side = (lines: string[], others: string[], sign: string) => [
    ...lines.slice(0, MOST_LINES).map((line, at) => `${sign} ${printable(excerpt(line, others[at]))}`),
    ...(lines.length > MOST_LINES ? [`${sign} and ${lines.length - MOST_LINES} more, which --json has`] : []),
  ];
  return [
    ...side(gone, come, "-").map((line) => paint("red", line)),
    ...side(come, gone, "+").map((line) => paint("green", line)),
  ];
}

/** A line for each line of text and each plain value, led by the path to it. */
function linesOf(value: unknown, path = ""): string[] {
  if (value === undefined || (value === null && path === "")) return [];
  const fields = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (fields.length > 0)
    return fields.flatMap(([name, field]) => linesOf(field, path ? `${path}.${name}` : name));
  // Text is quoted where it could pass for another value.
  const isProse = typeof value === "string" && !/^(-?[\d.]+|true|false|null|)$/.test(value);
  const lines = isProse ? value.split("\n") : [JSON.stringify(value)];
  return lines.map((line) => (path ? `${path.replaceAll("\n", " ")}: ${line}` : line));
}

function without(lines: readonly string[], others: readonly string[]): string[] {
  const unmatched = new Map<string, number>();
  for (const line of others) unmatched.set(line, (unmatched.get(line) ?? 0) + 1);
  return lines.filter((line) => {
    const count = unmatched.get(line) ?? 0;
    unmatched.set(line, count - 1);
    return count <= 0;
  });
}

function moved(lines: readonly string[], others: readonly string[]): string[] {
  return lines.filter((line, at) => line !== others[at]);
}

function excerpt(line: string, other = ""): string {
  if (line.length <= LINE_LENGTH) return line;
  let same = 0;
  while (same < line.length && line[same] === other[same]) same++;
  const start = Math.max(0, same - LEAD);
  const end = start + LINE_LENGTH;
  return `${start > 0 ? "…" : ""}${line.slice(start, end)}${end < line.length ? "…" : ""}`;
}
