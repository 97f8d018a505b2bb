import { TroupeError } from "../protocol/errors.ts";
import type { Exit } from "./actor.ts";
import { label } from "./faults.ts";
import type { Death, Link } from "./frames.ts";
import type { Kernel } from "./kernel.ts";
import type { Peer } from "./peer.ts";

/** What every surviving thread does when another dies, given a link to its replacement. */
export function survive(kernel: Kernel, death: Death, link: Link): void {
  const { thread } = death;
  const dead = kernel.peers[thread] as Peer;
  dead.close();
  const replacement = kernel.connect(thread, link);
  kernel.vitals.hearOf(death.ordinal);

  // Cells first, so that they are there for any mail that follows.
  const children = dead.children.values();
  for (const child of children) child.handle = replacement.place(child);

  const culprit = dead.children.get(death.actor);
  const running = culprit ? ` while running ${label(culprit.spec.ref)}` : "";
  const fault = (blame: Blame) =>
    new TroupeError("thread_died", `Thread ${thread} died${running}: ${death.how}`, {
      cause: death.cause,
      thread,
      blame,
    });
  const bystander = fault(death.actor === 0 && death.chargeAll ? "everyone" : "other");
  const lost: Exit = { reason: "lost", error: bystander };

  report(kernel, death, dead, bystander);
  for (const request of kernel.requests.all()) {
    if (request.peer === dead) request.reject(request.id === death.request ? fault("this") : bystander);
  }
  for (const cell of kernel.registry.cells.values()) {
    if (kernel.threadOf(cell.spec.ref.id) !== thread) continue;
    if (cell.isDown) cell.retire(lost);
    else cell.halt("restart");
  }

  // The culprit goes first, or a sibling's restart would sweep it up uncharged.
  const alive = children.filter((child) => child.state !== "down");
  if (culprit && culprit.state !== "down") culprit.exited({ reason: "failed", error: fault("this") });
  for (const child of alive) {
    if (child !== culprit) child.exited(death.chargeAll ? { reason: "failed", error: bystander } : lost);
  }
}

/** Whose fault a thread's death was: this ask's or actor's, not known to be, or not to be found even under close watch. */
export type Blame = "this" | "other" | "everyone";

function report(kernel: Kernel, death: Death, dead: Peer, error: unknown): void {
  const { thread } = death;
  const isHost = kernel.thread === 0;
  if (isHost) kernel.topics.announce({ type: "thread_died", thread, error });
  // If it died before it heard of our birth, its tally is of our predecessor's mail.
  const received = death.heard < kernel.vitals.born ? 0 : (death.received[kernel.thread] ?? 0);
  const count = Math.max(dead.sent - received, 0) + (isHost ? death.queued : 0);
  if (count > 0) kernel.topics.announce({ type: "mail_lost", thread, count });
}
