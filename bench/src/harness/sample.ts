import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { median } from "./meters.ts";
import type { NoFigure, Outcome } from "./outcome.ts";
import type { Row } from "./row.ts";

export type Figure =
  { readonly status: "measured"; readonly median: number; readonly samples: number[] } | NoFigure;

export interface Sampling {
  readonly quick: boolean;
  readonly repeats: number;
}

const MEASURE = fileURLToPath(new URL("../measure.js", import.meta.url));
const TIMEOUT_MS = 120_000;
/** A million of nact's actors come close to Node's default limit. */
const HEAP_LIMIT = "--max-old-space-size=8192";

/** Contenders take turns within each repeat, so that a slow spell of the machine falls on all of them. */
export function sample(
  row: Row,
  names: readonly string[],
  { quick, repeats }: Sampling,
): Record<string, Figure> {
  const figures: Record<string, Figure> = {};
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const name of repeat % 2 === 0 ? names : names.toReversed()) {
      const earlier = figures[name];
      if (earlier && earlier.status !== "measured") continue;
      const outcome = measureFairly(row, name, quick);
      figures[name] =
        outcome.status === "measured" ? summarize([...(earlier?.samples ?? []), outcome.value]) : outcome;
    }
  }
  return figures;
}

function summarize(samples: number[]): Figure {
  return { status: "measured", median: median(samples), samples };
}

/** Peers get a second try, as nact's random ask ids sometimes collide. Troupe gets no such allowance. */
function measureFairly(row: Row, name: string, quick: boolean): Outcome {
  const outcome = measureInChild(row, name, quick);
  if (!name.startsWith("troupe"))
    return outcome.status === "failed" ? measureInChild(row, name, quick) : outcome;
  return outcome.status === "unable" ? { ...outcome, status: "failed" } : outcome;
}

function measureInChild(row: Row, name: string, quick: boolean): Outcome {
  const child = spawnSync(
    process.execPath,
    [HEAP_LIMIT, MEASURE, row.id, name, ...(quick ? ["--quick"] : [])],
    {
      encoding: "utf8",
      stdio: ["ignore", "pipe", "inherit"],
      timeout: TIMEOUT_MS,
    },
  );
  const lastLine = child.stdout.trimEnd().split("\n").at(-1);
  if (lastLine?.startsWith('{"status"')) return JSON.parse(lastLine) as Outcome;
  return { status: "failed", reason: child.error?.message ?? `ended with ${child.signal ?? child.status}` };
}
