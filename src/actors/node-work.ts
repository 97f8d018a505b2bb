import { openingPrompt } from "../context/prompt.ts";
import { type AgentJob, type Checked, runAgent } from "../patterns/agent-loop.ts";
import { toJson } from "../plans/json-value.ts";
import { compileSchema } from "../plans/output-schema.ts";
import { TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import type { AgentMessage } from "../protocol/message.ts";
import type { ApprovalKind, Decision } from "../protocol/result.ts";
import type { CacheHit, CacheKey } from "../protocol/store.ts";
import { rejection } from "./approvals.ts";
import type { Assignment, Part, Setting } from "./assignment.ts";
import { digestOf } from "./call.ts";
import type { ScopedStep } from "./step.ts";

/** Fills in the payloads that travelled as references. */
export type Bodies = (messages: readonly AgentMessage[]) => Promise<readonly AgentMessage[]>;

export interface Product {
  readonly output: Json;
  readonly cached?: CacheHit["match"];
  /** Where the output may be kept for later runs. */
  readonly keep?: CacheKey;
}

/** What a look in the cache gives. */
export interface Lookup {
  readonly key: CacheKey;
  readonly hit?: CacheHit;
}

type Job = Assignment<Setting>;

/** One attempt at a node, as a function over `step`: the same code runs it, resumes it and replays it. */
export async function doNode(job: Job, step: ScopedStep, bodies: Bodies): Promise<Product> {
  const { node, work } = job;
  if (node.approval === true || node.approval === "before") {
    const subject: Json = "role" in work ? work.task.payload : { name: work.name, args: work.args };
    const decision = await decide(step, "start", subject);
    if (!decision.approved) throw rejection("The node", decision);
  }
  const agent = "role" in work ? agentJob(job, work, await bodies(work.results), step) : undefined;
  const found = node.cacheable ? await lookUp(job, agent, step) : undefined;
  if (found?.hit) return { output: await reviewed(job, step, found.hit.output), cached: found.hit.match };
  if (agent) return { output: await runAgent(step, agent), keep: found?.key };

  const { name, args } = work as Exclude<Job["work"], Part>;
  let output = await step.tool<Json>(name, args);
  if (node.output_schema) {
    const checked = await check(job, step, output);
    if ("problem" in checked)
      throw new TroupeError(
        "bad_output",
        `The output does not fit the node's output_schema: ${checked.problem}`,
      );
    output = checked.value;
  }
  return { output: node.approval === "after" ? await reviewed(job, step, output) : output, keep: found?.key };
}

function agentJob(job: Job, part: Part, messages: readonly AgentMessage[], step: ScopedStep): AgentJob {
  const { node, place, surroundings } = job;
  return {
    ...part,
    messages,
    rootTask: surroundings.rootTask,
    input: place.input,
    schema: node.output_schema,
    maxTurns: "max_turns" in node ? node.max_turns : undefined,
    check: (value) => check(job, step, value),
    async review(output) {
      if (node.approval !== "after") return undefined;
      const decision = await decide(step, "output", output);
      if (!decision.approved && decision.feedback === undefined) throw rejection("The output", decision);
      return decision.approved ? undefined : decision.feedback;
    },
  };
}

/** For an output that no agent stands ready to revise. */
async function reviewed({ node }: Job, step: ScopedStep, output: Json): Promise<Json> {
  const decision = node.approval === "after" ? await decide(step, "output", output) : undefined;
  if (decision?.approved === false) throw rejection("The output", decision);
  return output;
}

function decide(step: ScopedStep, about: ApprovalKind, subject: Json): Promise<Decision> {
  return step.call(() => ({ kind: "approve", about, subject }));
}

async function check({ node, parsed }: Job, step: ScopedStep, found: Json): Promise<Checked> {
  const value = toJson(found, "The output");
  if (parsed) return step.call(() => ({ kind: "parse", value }));
  const problem = node.output_schema && compileSchema(node.output_schema)(value);
  return problem ? { problem } : { value };
}

/** The task's wording stands apart from all else that decides the output, so that similar tasks can be found. */
async function lookUp(
  { node, work, place, surroundings }: Job,
  agent: AgentJob | undefined,
  step: ScopedStep,
): Promise<Lookup> {
  const { files = [], similarity } = typeof node.cacheable === "object" ? node.cacheable : {};
  let basis: unknown = [work, place.input, place.inputs, node.output_schema];
  if (agent) {
    const { id, endpoint } = surroundings.catalog.models[agent.model] ?? {};
    const task = { ...agent.task, payload: { ...(agent.task.payload as object), description: "" } };
    const prompt = openingPrompt({ ...agent, task, messages: [...agent.messages, ...(await step.inbox())] });
    basis = [id, endpoint?.base_url, endpoint?.body, agent.role, prompt, place.inputs];
  }
  return step.call(() => ({
    kind: "lookup",
    basis: digestOf(basis),
    task: agent ? (node.description ?? "") : "",
    files,
    similarity,
  }));
}
