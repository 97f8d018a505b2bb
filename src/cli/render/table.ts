import stringWidth from "string-width";
import { textOf } from "../../plans/mail.ts";
import { isSettled } from "../../plans/node-state.ts";
import type { NodeStatus } from "../../protocol/result.ts";
import type { NodeView, RunView } from "../run-view.ts";
import { counted, duration, tally, usageInBrief } from "./amounts.ts";
import { aligned, clip, GAP, headOf, tailOf } from "./columns.ts";
import { marksOf } from "./marks.ts";
import { type Paint, STATUS_STYLE } from "./paint.ts";

export interface Screen {
  readonly columns: number;
  readonly rows: number;
  readonly now: number;
  /** False for the last frame, which stays on the terminal. */
  readonly live: boolean;
}

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const SPIN_MS = 80;
const MARKS: Readonly<Record<NodeStatus, string>> = {
  pending: "·",
  running: "›",
  succeeded: "✓",
  failed: "✗",
  skipped: "-",
  paused: "=",
  cancelled: "-",
};
/** The run's heading, the count of hidden nodes, the totals, and the cursor's own line. */
const OTHER_LINES = 4;
const MOST_ROWS = 30;
/** The widths from which a row has room for its role, its thread, its state in words, and its text. */
const ROOM_FOR = { agent: 40, thread: 64, word: 100, detail: 8 };

/** One picture of a run, which fits the screen whatever the size of either. */
export function frame(view: RunView, screen: Screen, paint: Paint): string {
  // The last column stays empty, since some terminals wrap as soon as it is filled.
  const width = Math.max(1, screen.columns - 1);
  const stoppedAs = screen.live ? undefined : view.state.ended;
  const statusOf = ({ state }: NodeView): NodeStatus =>
    stoppedAs && state.status === "running" ? stoppedAs : state.status;

  const shown = mostTelling(view.nodes, Math.max(0, Math.min(screen.rows - OTHER_LINES, MOST_ROWS)));
  const lines = aligned(shown.map((node) => cellsOf(node, statusOf(node), screen, paint))).map((line, at) => {
    const room = width - stringWidth(line) - GAP.length;
    return room < ROOM_FOR.detail
      ? line
      : line + GAP + paint("dim", detailOf(shown[at] as NodeView, room, screen));
  });
  const hidden = view.nodes.length - shown.length;
  if (hidden > 0 && shown.length > 0) lines.push(paint("dim", `  and ${counted(hidden, "more node")}`));
  if (screen.live) {
    const totals = [
      duration(screen.now - view.startedAt),
      tally(view.nodes.map(statusOf)),
      usageInBrief(view.state.spending.usage),
    ];
    lines.push(`  ${totals.join(" · ")}`);
  }
  return lines.map((line) => clip(line.trimEnd(), width)).join("\n");
}

/** At most `count` nodes, in plan order: those at work, then failures, then the next to start, then the last to end. */
function mostTelling(nodes: readonly NodeView[], count: number): readonly NodeView[] {
  if (nodes.length <= count) return nodes;
  const having = (...statuses: NodeStatus[]) => nodes.filter(({ state }) => statuses.includes(state.status));
  const ranked = [
    having("running", "paused"),
    having("failed"),
    having("pending"),
    having("succeeded", "skipped").reverse(),
  ];
  const chosen = new Set(ranked.flatMap((group) => group.slice(0, count)).slice(0, count));
  return nodes.filter((node) => chosen.has(node));
}

function cellsOf(view: NodeView, status: NodeStatus, { columns, now }: Screen, paint: Paint): string[] {
  const style = STATUS_STYLE[status];
  const mark =
    status === "running" ? SPINNER.charAt(Math.floor(now / SPIN_MS) % SPINNER.length) : MARKS[status];
  const share = (fraction: number) => Math.max(6, Math.floor(columns * fraction));
  const thread = view.thread === undefined ? "" : `thread ${view.thread}`;
  return [
    `${paint(style, mark)} ${headOf(view.node.node_id, share(0.3))}`,
    ...(columns >= ROOM_FOR.word ? [paint(style, status.padEnd("succeeded".length))] : []),
    ...(columns >= ROOM_FOR.agent ? [headOf(view.agent, share(0.2))] : []),
    elapsedOf(view, now).padStart("59.9s".length),
    ...(columns >= ROOM_FOR.thread ? [paint("dim", thread)] : []),
  ];
}

/** How long the node's latest attempt has taken, or nothing if it has made none in this run. */
export function elapsedOf({ state, startedAt, origin }: NodeView, now: number): string {
  if (startedAt === undefined || origin || state.status === "pending") return "";
  return duration((isSettled(state.status) ? state.settledAt : now) - startedAt);
}

function detailOf(view: NodeView, width: number, { live }: Screen): string {
  const { node, state, tail, activity } = view;
  const marks = marksOf(view).map((mark) => `[${mark}] `);
  if (state.status === "running" && !live) return "";
  if (state.status === "running") return tail.trim() ? tailOf(tail, width) : headOf(activity, width);
  if (state.status === "succeeded") return headOf(marks.join("") + textOf(state.output), width);
  if (state.status === "paused")
    return headOf(`waiting for ${state.overBudget ? "a higher cap" : "an answer"}`, width);
  if (state.error) return headOf(state.error.message, width);
  return state.waitingFor > 0 ? headOf(`after ${node.depends_on?.join(", ")}`, width) : "";
}
