// Ten classic concurrency bugs as actors, for the tests and for bench/. The ideas are from SCTBench (1 to 5) and
// Coyote (6 to 10). They use only what the benchmark's fast-check driver also offers.
import { failoverOvershoot, ghostReplica, twoLeaders } from "./protocols.js";
import { checkThenAct, halfFinished, lostUpdate, tornPair, useAfterStop } from "./shared-state.js";
import { lockInversion, wrongWaiter } from "./waiting.js";

/** `symptom` is in the message of the failure, and `twin` is the same scenario with the bug fixed. */
export const bugs = [
  ["lost update", lostUpdate, "an increment was lost"],
  ["half-finished update", halfFinished(1), "half finished"],
  ["half-finished update, 99 writers", halfFinished(99), "half finished"],
  ["torn pair", tornPair(2), "torn"],
  ["torn pair, 19 setters", tornPair(19), "torn"],
  ["lock inversion", lockInversion, "Deadlock"],
  ["use after stop", useAfterStop, "after it stopped"],
  ["check then act", checkThenAct, "created twice"],
  ["wrong waiter woken", wrongWaiter, "Deadlock"],
  ["two leaders", twoLeaders, "two leaders"],
  ["ghost replica", ghostReplica, "never replaced"],
  ["failover overshoot", failoverOvershoot, "no beans"],
].map(([name, make, symptom]) => ({ name, symptom, scenario: make(false), twin: make(true) }));
