import type { Run } from "../engine/api.ts";
import { TroupeError } from "../protocol/errors.ts";
import { dieOf } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { note } from "./output.ts";

/** The first signal pauses the runs. The second does not wait for that: the journal is safe at any moment. */
export function pauseOnSignal(
  beginning: Promise<readonly Run[]>,
  mendFor: (begun: readonly Run[]) => string,
  { json = false }: Flags,
): void {
  let runs: readonly Run[] = [];
  let signalled = false;
  // Whoever awaits the runs reports their failures.
  beginning.then(
    (begun) => (runs = begun),
    () => {},
  );
  const onSignal = (signal: NodeJS.Signals) => {
    if (signalled)
      return void dieOf(signal, new TroupeError("interrupted", `stopped at once. ${mendFor(runs)}`), json);
    signalled = true;
    note("Pausing. Press Ctrl-C again to stop at once.\n");
    beginning.then((begun) => Promise.all(begun.map((run) => run.pause()))).catch(() => {});
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
}
