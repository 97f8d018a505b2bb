import { toFailure } from "../protocol/errors.ts";
import { type Context, defineActor, type Later } from "../runtime/actor.ts";
import type { Assignment } from "./assignment.ts";
import { Attempt } from "./attempt.ts";
import { type Call, type Position, TOP } from "./call.ts";
import { redactFailure } from "./secrets.ts";
import { doNode } from "./node-work.ts";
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
        return ScopedStep.run(stage, TOP, (step) =>
          doNode(assignment, step, (messages) => performer.withBodies(task, messages)),
        );
      },
      (product) => attempt.end(product),
      (error) => attempt.end({ error: redactFailure(toFailure(error), attempt.redact) }),
    );
    return { perform: ({ position, call }) => ctx.later((task) => performer.perform(task, position, call)) };
  },
});
