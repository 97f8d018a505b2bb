import { Deadlines } from "../models/deadlines.ts";
import { timedOut } from "../models/failures.ts";
import type { Redaction } from "../plans/redact.ts";
import type { Completion, Delta, ModelAdapter, ModelRequest, Timeouts } from "../protocol/model.ts";
import type { ActorRef, Cancel, Context, Task } from "../runtime/actor.ts";
import type { GatewayHandlers } from "./gateway.ts";
import { redactDeltas } from "./secrets.ts";
import { deltaSink } from "./wiring.ts";
import { TroupeError } from "../protocol/errors.ts";

export interface ModelTry {
  readonly request: ModelRequest;
  readonly timeouts: Timeouts;
  /** Present if anyone listens to the answer as it comes. */
  readonly stream: { readonly redactions: readonly Redaction[] } | undefined;
  /** Who wants to hear that the model has begun to write. */
  readonly listener: { readonly gateway: ActorRef<GatewayHandlers>; readonly id: string } | undefined;
}

/** Calls an adapter once, under its timeouts. It runs where the adapter lives, so no chunk has to cross a thread. */
export async function tryModel(
  ctx: Context,
  task: Task,
  adapter: ModelAdapter,
  call: ModelTry,
): Promise<Completion> {
  const { request, timeouts } = call;
  task.signal.throwIfAborted();
  const deadlines = new Deadlines(timeouts, ctx.now());
  const deltas = call.stream && redactDeltas(call.stream.redactions, deltaSink(ctx, request));
  let { listener } = call;
  const onLife = (writing: boolean) => {
    deadlines.heardAt = ctx.now();
    if (!writing || !listener) return;
    ctx.tell(listener.gateway, "began", listener.id);
    listener = undefined;
  };
  const onDelta = (delta: Delta) => {
    onLife(true);
    deltas?.add(delta);
  };

  const controller = new AbortController();
  let cancelAlarm: Cancel | undefined;
  let onCancel!: () => void;
  try {
    const completion = await new Promise<Completion>((resolve, reject) => {
      // The try ends here and now, whether or not the adapter heeds its signal.
      const stop = (reason: unknown) => {
        reject(reason);
        controller.abort(reason);
      };
      const check = () => {
        const now = ctx.now();
        const passed = deadlines.passed(now);
        if (passed) stop(timedOut({ model: request.model, secrets: [] }, timeouts, passed));
        else cancelAlarm = ctx.after(deadlines.nextCheck(now) - now, check);
      };
      onCancel = () => stop(task.signal.reason);
      task.signal.addEventListener("abort", onCancel);
      check();
      const options = { signal: controller.signal, sleep: (ms: number) => task.sleep(ms), onDelta, onLife };
      Promise.resolve(adapter.complete(request, options)).then(resolve, reject);
    });
    deltas?.end();
    return checked(completion, request.model);
  } finally {
    cancelAlarm?.();
    task.signal.removeEventListener("abort", onCancel);
  }
}

/** An adapter may be a user's own, written without types. */
function checked(completion: Partial<Completion> | undefined, model: string): Completion {
  const { content, reasoning = "", tool_calls = [], finish_reason, usage = null } = completion ?? {};
  if (typeof content === "string" && finish_reason)
    return { content, reasoning, tool_calls, finish_reason, usage };
  throw new TroupeError(
    "bad_adapter",
    `The adapter "${model}" must answer with at least a "content" and a "finish_reason".`,
  );
}
