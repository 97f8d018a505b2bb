import truncate from "cli-truncate";
import stringWidth from "string-width";
import { oneLine } from "./text.ts";

export const GAP = "  ";

/** Lines up cells by the columns that they take on a terminal, where a Chinese character takes two. */
export function aligned(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  const measured = rows.map((cells) => cells.map((cell) => stringWidth(cell)));
  for (const row of measured) row.forEach((width, at) => (widths[at] = Math.max(widths[at] ?? 0, width)));
  const padding = (row: number, at: number) => " ".repeat((widths[at] ?? 0) - (measured[row]?.[at] ?? 0));
  return rows.map((cells, row) => cells.map((cell, at) => cell + padding(row, at)).join(GAP));
}

/** The start of any text, on one line of at most `width` columns. */
export function headOf(text: string, width: number): string {
  // Measuring is slow, and an output may have millions of characters.
  return clip(oneLine(text.slice(0, width * 8)), width);
}

export function tailOf(text: string, width: number): string {
  return clip(oneLine(text), width, "start");
}

export function clip(line: string, width: number, position: "start" | "end" = "end"): string {
  const clipped = truncate(line, width, { position });
  // The library keeps a wide character that straddles the cut.
  return stringWidth(clipped) > width ? truncate(line, width - 1, { position }) : clipped;
}
