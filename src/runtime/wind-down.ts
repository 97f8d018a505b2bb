import type { Exit } from "./actor.ts";
import type { Life } from "./life.ts";

/** Ends an incarnation in order: its own work, then its children, then its `onStop` hooks. */
export function windDown(life: Life, exit: Exit, done: (exit: Exit) => void): void {
  life.cancelWork(exit);
  const finish = (outcome: Exit) => {
    if (life.ended) return;
    life.finish();
    done(outcome);
  };
  const cleanUp = () => (life.hooks ? void runHooks(life, life.hooks, exit, finish) : finish(exit));
  if (life.supervisor) life.supervisor.shutDown(cleanUp);
  else cleanUp();
}

async function runHooks(
  life: Life,
  hooks: (() => unknown)[],
  exit: Exit,
  finish: (exit: Exit) => void,
): Promise<void> {
  const { kernel, spec } = life.cell;
  let outcome = exit;
  // The first failure is the one worth reporting, and decides the restart.
  const worsen = (to: Exit) => (outcome = outcome.reason === "failed" ? outcome : to);
  const deadline = kernel.timers.after(spec.settings.shutdownMs, () => finish(worsen({ reason: "killed" })));
  for (const hook of hooks.toReversed()) {
    try {
      await hook();
    } catch (error) {
      kernel.host.probe?.failed(spec.ref, error);
      worsen({ reason: "failed", error });
    }
  }
  kernel.timers.cancel(deadline);
  finish(outcome);
}
