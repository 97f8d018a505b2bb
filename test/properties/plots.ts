// A plot is a random plan, with what its user will do to the run.
import fc from "fast-check";
import { agent, planOf, range } from "../engine/support.ts";

const SHARED = ["sum", "log", "seen", "total", "doc", "flag"];
/** Enough agents at once to put some on other threads than their orchestrator. */
const CROWD = 17;

const often = (arbitrary, weight) => ({ arbitrary, weight });
const rarely = (...values) => fc.oneof(often(fc.constant(undefined), 5), fc.constantFrom(...values));
const some = (arbitrary, maxLength) => fc.array(arbitrary, { maxLength, size: "max" });
const verbs = (...names) => fc.record({ verb: fc.constantFrom(...names) });
const ms = fc.constantFrom(0, 10, 60, 200);

/** What the parallel scopes of one node may do without seeing each other. */
const COMMUTING = ["increment", "append", "union", "update", "send", "sendLarge", "model", "look"];
const IN_TURN = ["get", "setOwn", "editOwn", "inbox", "approve"];
/** What timing may decide, between parallel nodes. */
const CONTENDED = ["getLive", "setShared", "editShared", "editShared", "sendTo"];

const sleep = fc.record({ verb: fc.constant("sleep"), ms });
const effect = fc.constantFrom("pure", "idempotent", "once", "once", "guarded");
const toolCall = (deed) => fc.record({ verb: fc.constant("tool"), name: effect, deeds: some(deed, 2) });
const plain = fc.oneof(often(verbs(...COMMUTING), 4), sleep);
const branch = some(fc.oneof(often(plain, 3), toolCall(plain)), 2);
const branches = fc.record({
  verb: fc.constantFrom("all", "race"),
  branches: fc.tuple(fc.record({ deeds: branch, ms }), fc.record({ deeds: branch, ms })),
});

function deedsOf(contended) {
  const single = fc.oneof(often(plain, 2), verbs(...IN_TURN), often(verbs(...CONTENDED), contended ? 2 : 0));
  return some(fc.oneof(often(single, 5), toolCall(single), branches), 3);
}

const sketchOf = (contended) =>
  fc.record({
    kind: fc.constantFrom("agent", "agent", "pattern", "pattern", "pure", "idempotent", "once"),
    deeds: deedsOf(contended),
    after: some(fc.nat(9), 2),
    failures: rarely(1, 1, 2),
    max_retries: fc.constantFrom(0, 1, 1),
    fallback_strategy: rarely("skip", { default: { said: "nothing" } }),
    approval: rarely("before", "after"),
    cacheable: rarely(true),
    hasSchema: fc.boolean(),
  });

const SCHEMA = { type: "object", required: ["said"] };

function nodeOf({ kind, deeds, after, failures, hasSchema, ...policy }, at) {
  const node_id = `n${at}`;
  const job = { label: node_id, deeds, failures };
  // Only work with no effects may be cached.
  const agent_role = policy.cacheable ? "tester" : "coder";
  if (kind === "idempotent" || kind === "once") policy.cacheable = undefined;
  return JSON.parse(
    JSON.stringify({
      node_id,
      ...(kind === "agent" && { agent_role, description: describe(job) }),
      ...(kind !== "agent" && { [kind === "pattern" ? kind : "tool"]: kind, args: job }),
      depends_on: at === 0 ? [] : [...new Set(after.map((pick) => `n${pick % at}`))],
      writes: SHARED,
      subscribes: ["context_response"],
      output_schema: hasSchema ? SCHEMA : undefined,
      ...policy,
    }),
  );
}

/** An agent's job travels in its prompt, where the scripted model finds it. */
export const describe = (job) => `Do: ${JSON.stringify(job)}`;

/** Most plans are small, so that a fault is likely to land at any given step. */
function plans(contended) {
  const upTo = (maxLength) => fc.array(sketchOf(contended), { minLength: 1, maxLength, size: "max" });
  return fc.tuple(fc.oneof(often(upTo(2), 3), upTo(5)), fc.nat(39)).map(([nodes, luck]) => {
    const crowd = range(luck === 20 ? CROWD : 0).map((at) => agent(`crowd${at}`));
    return planOf(...crowd, ...nodes.map(nodeOf));
  });
}

export const plots = fc.record({
  plan: fc.oneof(plans(false), plans(true)),
  threads: fc.constantFrom(2, 3),
  inFlight: fc.constantFrom(8, 2, 1),
  budget: rarely(300, 1200, 2500, 5000),
  verdict: fc.constantFrom("approve", "approve", "comment", "reject"),
});

/** It comes after a wait and then some exchanges, so that it also lands between the steps of one instant. */
const interruption = fc.record({
  verb: fc.constantFrom("pause", "pause", "cancel"),
  ms,
  exchanges: fc.nat(8),
});

/** The seed chooses the order of every message, and the faults. */
export const schedules = fc.record({
  seed: fc.noShrink(fc.noBias(fc.nat())),
  interruption: fc.oneof(often(fc.constant(undefined), 3), interruption),
});
