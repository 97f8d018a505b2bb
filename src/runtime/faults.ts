import { messageOf, TroupeError } from "../protocol/errors.ts";
import type { ActorRef, Exit } from "./actor.ts";
import type { DeadLetter } from "./topic.ts";

export function label({ name, id }: ActorRef): string {
  return `${name}#${id}`;
}

function causeOf(exit: Exit | undefined): { cause?: unknown; suffix: string } {
  if (exit && "error" in exit) return { cause: exit.error, suffix: `: ${messageOf(exit.error)}` };
  return { suffix: exit?.reason === "killed" ? ": it was killed for outstaying its shutdownMs." : "." };
}

export function stopped(actor: ActorRef, exit?: Exit): TroupeError {
  const { cause, suffix } = causeOf(exit);
  return new TroupeError("actor_stopped", `${label(actor)} has stopped${suffix}`, { cause, actor });
}

export function undelivered({ to, message, reason }: DeadLetter, exit?: Exit): TroupeError {
  if (reason === "actor_stopped") return stopped(to, exit);
  const text =
    reason === "mailbox_full"
      ? `The mailbox of ${label(to)} is full, so "${message}" was not delivered. Use send() to wait for room, or raise mailboxLimit.`
      : `${label(to)} has no handler named "${message}".`;
  return new TroupeError(reason, text, { actor: to });
}

export function timedOut(actor: ActorRef, message: string, ms: number): TroupeError {
  return new TroupeError("timeout", `${label(actor)} did not answer "${message}" within ${ms} ms.`, {
    actor,
  });
}

export function askCycle(path: readonly ActorRef[]): TroupeError {
  const text = `These asks wait for each other: ${path.map(label).join(" -> ")}. Use tell, or ask from a task.`;
  return new TroupeError("ask_cycle", text, { path });
}

export function gaveUp(actor: ActorRef, exit: Exit): TroupeError {
  const { cause, suffix } = causeOf(exit);
  return new TroupeError("restart_limit", `${label(actor)} restarted too often${suffix}`, { cause, actor });
}

export function failedToStart(actor: ActorRef, exit: Exit): TroupeError {
  const { cause, suffix } = causeOf(exit);
  return new TroupeError("start_failed", `${label(actor)} failed to start${suffix}`, { cause, actor });
}

export function cancelled(): TroupeError {
  return new TroupeError("cancelled", "The task was cancelled, or its actor has ended.");
}

export function systemClosed(): TroupeError {
  return new TroupeError("system_closed", "The actor system is closed.");
}
