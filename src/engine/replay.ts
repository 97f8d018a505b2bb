import { isDeepStrictEqual } from "node:util";
import { assign } from "../actors/assign.ts";
import type { Assignment, Setting } from "../actors/assignment.ts";
import { openBrief } from "../actors/brief.ts";
import { TOP } from "../actors/call.ts";
import { doNode } from "../actors/node-work.ts";
import { ScopedStep } from "../actors/step.ts";
import { RunState } from "../plans/state.ts";
import { toFailure } from "../protocol/errors.ts";
import type { Entry, Outcome } from "../protocol/event.ts";
import type { Divergence, Replay } from "../protocol/result.ts";
import type { System } from "../runtime/system.ts";
import type { Prepared } from "./prepare.ts";
import { Recording, type Stagehands } from "./recording.ts";
import type { Registry } from "./registry.ts";

/** Failures that came from outside a node's code, which running that code again cannot bring back. */
const CIRCUMSTANCES = new Set([
  "timeout",
  "diverged",
  "thread_died",
  "injected_crash",
  "bad_file",
  "embedding_failed",
]);

/**
 * Runs today's code and prompts for each finished attempt, in the order that they ended, against the journal.
 * It has no agents, models or tools at hand, so it can neither spend nor change anything.
 */
export async function replay(
  run_id: string,
  entries: readonly Entry[],
  prepared: Prepared,
  registry: Registry,
  system: System,
): Promise<Replay> {
  const { catalog, plan, graph } = openBrief(prepared.brief);
  const setting: Setting = { catalog, rootTask: plan.root_task };
  const state = RunState.of(entries.slice(0, 1), graph);
  const underWay = new Map<string, Entry[]>();
  const totals = { attempts: 0, calls: 0, tokens: 0 };
  const hands: Stagehands = { state, system, catalog, pattern: (name) => registry.pattern(name) };

  for (const entry of entries.slice(1)) {
    const { node_id } = entry;
    if (entry.type === "agent:dispatch" && !entry.payload.reused) underWay.set(node_id as string, []);
    const events = node_id === null ? undefined : underWay.get(node_id);
    events?.push(entry);
    const recorded = outcomeOf(entry);
    if (recorded && events && node_id !== null) {
      underWay.delete(node_id);
      if (!("error" in recorded && CIRCUMSTANCES.has(recorded.error.code))) {
        const recording = new Recording(hands, state.node(node_id).calls, events);
        const job = () =>
          assign(
            run_id,
            state,
            graph.index.get(node_id) as number,
            entry.attempt,
            setting,
            events[0]?.timestamp ?? 0,
          );
        const found = await replayAttempt(job, recording, recorded);
        totals.attempts++;
        totals.calls += recording.calls;
        totals.tokens += recording.tokens;
        if (found) return { run_id, ...totals, divergence: { node_id, attempt: entry.attempt, ...found } };
      }
    }
    state.apply(entry);
  }
  return { run_id, ...totals, divergence: null };
}

function outcomeOf({ type, payload }: Entry): Outcome | undefined {
  if (type === "agent:dispatch:complete") return { output: payload.output };
  return type === "agent:dispatch:failed" ? { error: payload.error } : undefined;
}

async function replayAttempt(
  job: () => Assignment<Setting>,
  recording: Recording,
  recorded: Outcome,
): Promise<Omit<Divergence, "node_id" | "attempt"> | undefined> {
  const work = async (): Promise<Outcome> => {
    const assignment = job();
    const { output } = await ScopedStep.run(recording.stage(assignment.place), TOP, (step) =>
      doNode(assignment, step, (messages) => recording.withBodies(messages)),
    );
    return { output };
  };
  const today = await recording.play(work().catch((error: unknown) => ({ error: toFailure(error) })));
  if ("reason" in today) return today;
  const gist = (outcome: Outcome) => ("error" in outcome ? { error: outcome.error.code } : outcome);
  if (!isDeepStrictEqual(gist(today), gist(recorded)))
    return {
      key: null,
      reason: "The node ends differently.",
      recorded: { ...recorded },
      today: { ...today },
    };
  return "error" in recorded ? undefined : recording.unmade();
}
