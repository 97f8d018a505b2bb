import { type Checked, runAgent } from "../patterns/agent-loop.ts";
import { toJson } from "../plans/json-value.ts";
import { compileSchema } from "../plans/output-schema.ts";
import { toFailure, TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import { type Context, defineActor, type Later, type Task } from "../runtime/actor.ts";
import type { Assignment } from "./assignment.ts";
import { Attempt } from "./attempt.ts";
import { type Call, type Position, TOP } from "./call.ts";
import { Performer } from "./performer.ts";
import { ScopedStep, type Stage } from "./step.ts";

export interface AgentHandlers {
  /** A `step` call from a tool or pattern, on whichever thread that runs. */
  perform(request: { position: Position; call: Call }): Later<unknown>;
}

/** Makes one attempt at one node. The work is a task and no user code runs here, so a stop is always heard at once. */
export const Agent = defineActor({
  name: "agent",
  module: import.meta.url,
  setup(ctx: Context<AgentHandlers>, assignment: Assignment): AgentHandlers {
    const attempt = new Attempt(ctx, assignment);
    const performer = new Performer(attempt);
    ctx.task(
      (task) => {
        const stage: Stage = {
          place: assignment.place,
          task,
          perform: (position, call) => performer.perform(task, position, call),
        };
        return ScopedStep.run(stage, TOP, (step) => doNode(assignment, step, performer, task));
      },
      (output) => attempt.end({ output }),
      (error) => attempt.end({ error: toFailure(error) }),
    );
    return { perform: ({ position, call }) => ctx.later((task) => performer.perform(task, position, call)) };
  },
});

async function doNode(
  assignment: Assignment,
  step: ScopedStep,
  performer: Performer,
  task: Task,
): Promise<Json> {
  const { node, work, place, surroundings } = assignment;
  if ("role" in work) {
    return runAgent(step, {
      ...work,
      rootTask: surroundings.rootTask,
      input: place.input,
      messages: await performer.withBodies(task, work.results),
      schema: node.output_schema,
      maxTurns: "max_turns" in node ? node.max_turns : undefined,
      check: (value) => check(assignment, step, value),
    });
  }
  const output = await step.tool<Json>(work.name, work.args);
  if (!node.output_schema) return output;
  const checked = await check(assignment, step, output);
  if ("value" in checked) return checked.value;
  throw new TroupeError("bad_output", `The output does not fit the node's output_schema: ${checked.problem}`);
}

async function check({ node, parsed }: Assignment, step: ScopedStep, found: Json): Promise<Checked> {
  const value = toJson(found, "The output");
  if (parsed) return step.call(() => ({ kind: "parse", value }));
  const problem = node.output_schema && compileSchema(node.output_schema)(value);
  return problem ? { problem } : { value };
}
