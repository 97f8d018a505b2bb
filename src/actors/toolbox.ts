import { toJson } from "../plans/json-value.ts";
import { parseWith } from "../plans/parse-with.ts";
import { quote } from "../plans/wording.ts";
import { fieldOf, toFailure, TroupeError } from "../protocol/errors.ts";
import type { Outcome } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import type { MessageDraft } from "../protocol/message.ts";
import type { Completion, ModelAdapter } from "../protocol/model.ts";
import type { Place } from "../protocol/step.ts";
import type { Pattern } from "../protocol/tool.ts";
import type { Checked } from "../patterns/agent-loop.ts";
import { type ActorRef, type Context, defineActor, type Later, type Task } from "../runtime/actor.ts";
import { loadExport } from "../runtime/threads/modules.ts";
import { uncopied } from "../runtime/value.ts";
import type { AgentHandlers } from "./agent.ts";
import { never } from "./attempt.ts";
import type { Call, Position } from "./call.ts";
import { type ModelTry, tryModel } from "./model-try.ts";
import { ScopedStep, type Stage } from "./step.ts";
import { PATIENTLY } from "./wiring.ts";
import type { ZodType } from "zod";
import type { CacheKey } from "../protocol/store.ts";

export interface Job {
  readonly name: string;
  readonly module: string | undefined;
  readonly args: Json;
  readonly place: Place;
  readonly position: Position;
  readonly agent: ActorRef<AgentHandlers>;
}

export interface ToolboxHandlers {
  /** The function's own failure is an outcome. The ask fails only if the thread does. */
  run(job: Job): Later<Outcome>;
}

export interface HostToolboxHandlers extends ToolboxHandlers {
  complete(call: ModelTry & { model: string }): Later<Completion>;
  parse(answer: { run_id: string; node_id: string; value: Json }): Later<Checked>;
  /** Checks a message's fields. It is done here so that no worker has to load zod. */
  readDraft(draft: MessageDraft): Later<MessageDraft>;
  fingerprint(call: Extract<Call, { kind: "lookup" }>): Later<CacheKey>;
}

/** The user's functions, which cannot leave the host. */
export interface Closures {
  tool(name: string): Pattern;
  adapter(model: string): ModelAdapter;
  parser(runId: string, nodeId: string): ZodType;
  readDraft(draft: unknown): MessageDraft;
  fingerprint(call: Extract<Call, { kind: "lookup" }>, signal: AbortSignal): Promise<CacheKey>;
}

/** Runs tools that have a `module`, on a thread that holds no orchestrator. */
export const Workshop = defineActor({
  name: "workshop",
  module: import.meta.url,
  closeWatch: true,
  setup(ctx): ToolboxHandlers {
    const loaded = new Map<string, Promise<Pattern>>();
    const load = ({ name, module = "" }: Job) => {
      if (!loaded.has(name)) loaded.set(name, loadExport<Pattern>({ module, name }, "run"));
      return loaded.get(name) as Promise<Pattern>;
    };
    return { run: (job) => ctx.later((task) => runJob(load(job), job, task)) };
  },
});

export function serveClosures(ctx: Context, closures: Closures): HostToolboxHandlers {
  return {
    run: (job) => ctx.later((task) => runJob(closures.tool(job.name), job, task)),
    complete: (call) => ctx.later((task) => tryModel(ctx, task, closures.adapter(call.model), call)),
    parse: ({ run_id, node_id, value }) =>
      ctx.later(async () => {
        const parsed = await parseWith(closures.parser(run_id, node_id), value);
        return "value" in parsed ? { value: toJson(parsed.value, "The parsed output") } : parsed;
      }),
    readDraft: (draft) => ctx.later(async () => closures.readDraft(draft)),
    fingerprint: (call) => ctx.later((task) => closures.fingerprint(call, task.signal)),
  };
}

async function runJob(found: Pattern | Promise<Pattern>, job: Job, task: Task): Promise<Outcome> {
  const { place, agent } = job;
  const stage: Stage = {
    place,
    task,
    perform: (position, call) =>
      task.ask(agent, "perform", { position, call }, PATIENTLY).catch(holdIfStopping),
  };
  /** A stopping agent refuses calls but still hears outcomes, so a refusal must wait until the job is cancelled. */
  function holdIfStopping(error: unknown): Promise<never> {
    if (fieldOf(error, "code") !== "actor_stopped") throw error;
    if (fieldOf(fieldOf(error, "actor"), "id") !== agent.id) throw error;
    return task.sleep(Infinity).then(never);
  }
  return uncopied(await runFunction(found, job.args, stage, job.position));
}

/** Runs a tool or a pattern. Whatever goes wrong, loading it included, is its outcome. */
export async function runFunction(
  found: Pattern | Promise<Pattern>,
  given: Json,
  stage: Stage,
  position: Position,
): Promise<Outcome> {
  try {
    const tool = found instanceof Promise ? await found : found;
    const { name } = tool;
    const args = tool.input ? await parseWith(tool.input, given) : { value: given };
    if ("problem" in args)
      throw new TroupeError("bad_arguments", `The arguments do not fit ${quote(name)}: ${args.problem}`);
    const output = await ScopedStep.run(stage, position, (step) => tool.run(args.value as never, step));
    return { output: toJson(output, `The output of ${quote(name)}`) };
  } catch (error) {
    return { error: toFailure(error, "tool_failed") };
  }
}
