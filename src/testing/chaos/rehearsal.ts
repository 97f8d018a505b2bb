import type { Engine, Run } from "../../engine/api.ts";
import { createEngine } from "../../engine/create-engine.ts";
import type { Budget } from "../../protocol/budget.ts";
import { fieldOf, TroupeError } from "../../protocol/errors.ts";
import type { RunEvent } from "../../protocol/event.ts";
import type { Json } from "../../protocol/json.ts";
import type { Plan } from "../../protocol/plan.ts";
import type { RunResult } from "../../protocol/result.ts";
import type { Director } from "../../runtime/simulation/directors.ts";
import type { Faults } from "../../runtime/simulation/faults.ts";
import { type Outcome, runTrial } from "../../runtime/simulation/trial.ts";
import type { System } from "../../runtime/system.ts";
import { directorFor } from "../simulate.ts";
import type { StandIns, Watch } from "./stand-ins.ts";

/** Far more than a run's few faults can account for. */
const MOST_STOPS = 20;
/** A plan that asks more often than this, for each of its nodes, is taken to ask for ever. */
const PAUSES_PER_NODE = 200;
const NO_CAP = { tokens: 1e12, usd: 1e6 };
const LEAST_STEPS = 500_000;
const STEPS_PER_NODE = 2000;

export interface Production {
  readonly plan: Plan;
  readonly input: Json | undefined;
  readonly standIns: StandIns;
}

/** All that decides how one simulated run goes. */
export interface Take {
  readonly seed: number;
  readonly faults?: Faults;
  readonly choices?: readonly string[];
}

export const CALM: Take = { seed: 0, choices: [] };

/** What an operator had to do. */
interface Interventions {
  resumes: number;
  /** Of calls in doubt. */
  approvals: number;
  questions: number;
  readonly liftedCaps: string[];
}

/** A run that was seen through to its end. */
export interface Ending extends Readonly<Interventions> {
  readonly result: RunResult;
  readonly events: readonly RunEvent[];
}

export type Rehearsal = Outcome<Ending>;

interface Extras {
  readonly director?: Director;
  readonly keepLines?: boolean;
  readonly watch?: Watch;
}

/** One simulated run of a plan. */
export function rehearse(
  { plan, input, standIns }: Production,
  take: Take,
  { director = directorFor(take.seed, take), keepLines, watch }: Extras = {},
): Promise<Rehearsal> {
  const scenario = async (system: System) =>
    seeThrough(await createEngine(standIns.optionsFor(system, watch)), plan, input);
  const maxSteps = LEAST_STEPS + STEPS_PER_NODE * plan.nodes.length;
  return runTrial(scenario, { faults: take.faults, maxSteps }, take.seed, director, keepLines);
}

/** Does what an operator would: resumes a run that its store stopped, says yes to everything, and lifts caps. */
async function seeThrough(engine: Engine, plan: Plan, input: Json | undefined): Promise<Ending> {
  const done: Interventions = { resumes: 0, approvals: 0, questions: 0, liftedCaps: [] };
  const mostStops = MOST_STOPS + PAUSES_PER_NODE * plan.nodes.length;
  let carryOn = (): Promise<Run> => engine.start(plan, { input });
  let stops = 0;
  for (; stops < mostStops && done.resumes < MOST_STOPS; stops++) {
    let run: Run | undefined;
    try {
      run = await carryOn();
      const result = await run.result;
      const { run_id, status, in_doubt, approvals, over_budget } = result;
      if (status !== "paused") return { result, events: await journalOf(run), ...done };
      done.approvals += in_doubt.length;
      done.questions += approvals.length;
      done.liftedCaps.push(...over_budget);
      const verb = in_doubt.length + approvals.length > 0 ? "approve" : "resume";
      carryOn = () => engine[verb](run_id, { budget: lifted(plan, over_budget) });
    } catch (error) {
      if (fieldOf(error, "code") !== "store_failed") throw error;
      done.resumes++;
      // What never reached the store is simply asked for again.
      const begun = run?.run_id;
      if (begun) carryOn = () => engine.resume(begun);
    }
  }
  throw new TroupeError("never_ends", `The run had not ended after it was carried on ${stops} times.`);
}

/** A node with no cap in dollars is given none, since its model may have no prices. */
function lifted({ nodes }: Plan, ids: readonly string[]): Budget {
  const caps = nodes
    .filter(({ node_id }) => ids.includes(node_id))
    .map(
      ({ node_id, budget }) =>
        [node_id, budget?.usd === undefined ? { tokens: NO_CAP.tokens } : NO_CAP] as const,
    );
  return { nodes: Object.fromEntries(caps) };
}

async function journalOf(run: Run): Promise<RunEvent[]> {
  const events: RunEvent[] = [];
  for await (const event of run.events({ follow: false })) events.push(event);
  return events;
}
