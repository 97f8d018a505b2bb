import { styleText } from "node:util";
import type { NodeStatus } from "../../protocol/result.ts";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
export type Paint = (style: Style, text: string) => string;

export const plain: Paint = (_style, text) => text;
const coloured: Paint = (style, text) => text && styleText(style, text, { validateStream: false });

/** Node's `hasColors` honours NO_COLOR. */
export function paintFor(stream: NodeJS.WriteStream): Paint {
  return stream.isTTY && stream.hasColors() ? coloured : plain;
}

export const STATUS_STYLE: Readonly<Record<NodeStatus, Style>> = {
  pending: "dim",
  running: "cyan",
  succeeded: "green",
  failed: "red",
  skipped: "yellow",
  paused: "yellow",
  cancelled: "yellow",
};
