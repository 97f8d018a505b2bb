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
import { type Call, digestOf } from "./call.ts";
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
  if (node.cacheable) return throughCache(job, agent, step);
  return { output: await (agent ? runAgent(step, agent) : callFunction(job, step)) };
}

async function throughCache(job: Job, agent: AgentJob | undefined, step: ScopedStep): Promise<Product> {
  const question = lookupOf(
    job,
    agent && { ...agent, messages: [...agent.messages, ...(await step.inbox())] },
  );
  const { key, hit } = await step.call<Lookup>(() => question);
  if (hit) return { output: await reviewed(job, step, hit.output), cached: hit.match };
  const output = await (agent ? runAgent(step, agent) : callFunction(job, step));
  // A file may have changed meanwhile, or a resume have brought another model.
  const after = await step.call<Lookup>(() => ({ ...question, similarity: undefined }));
  return { output, keep: after.key.exact === key.exact ? key : undefined };
}

async function callFunction(job: Job, step: ScopedStep): Promise<Json> {
  const { node, work } = job;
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
  return node.approval === "after" ? reviewed(job, step, output) : output;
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
function lookupOf(
  { node, work, place, surroundings: { catalog } }: Job,
  agent: AgentJob | undefined,
): Extract<Call, { kind: "lookup" }> {
  const { files = [], similarity } = typeof node.cacheable === "object" ? node.cacheable : {};
  const tools = "role" in work ? work.role.tools : [work.name];
  // A function may call any model.
  const names = agent && tools.length === 0 ? [agent.model] : Object.keys(catalog.models).sort();
  const models = names.map((name) => {
    const { id, endpoint } = catalog.models[name] ?? {};
    return [id, endpoint?.base_url, endpoint?.body];
  });
  const listings = tools.map((name) => ({ ...catalog.tools[name], module: undefined }));
  const job = agent ? [agent.role, agent.model, promptLessTask(agent)] : [work, place.input];
  const basis = digestOf([job, models, listings, place.inputs, node.output_schema]);
  return { kind: "lookup", basis, task: agent ? (node.description ?? "") : "", files, similarity };
}

function promptLessTask({ task, ...agent }: AgentJob): unknown {
  const payload = { ...(task.payload as object), description: "" };
  return openingPrompt({ ...agent, task: { ...task, payload } });
}
