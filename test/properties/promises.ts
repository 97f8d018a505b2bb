// What must hold of every run. Each takes what `Driver.inspect` gives, and throws if its promise is broken.
import assert from "node:assert/strict";
import { ofType } from "../engine/support.ts";

/** The supervisor, the journal, the gateway and the toolbox. */
const STANDING_ACTORS = 4;

const attemptOf = ({ agent_id }) => Number(agent_id.split("#")[1]);
const callOf = (event) => `${event.node_id}/${attemptOf(event)}/${event.payload.key}`;
const count = (items, test) => items.filter(test).length;

function ancestorsOf({ nodes }, id) {
  const { depends_on = [] } = nodes.find(({ node_id }) => node_id === id);
  return depends_on.flatMap((parent) => [parent, ...ancestorsOf({ nodes }, parent)]);
}

function nodesStartOnceAndInOrder({ plan, events, result }) {
  const attempts = new Map();
  const states = new Map();
  for (const event of events) {
    const { type, node_id, payload } = event;
    if (type === "agent:dispatch") {
      assert(!["running", "settled"].includes(states.get(node_id)), `${node_id} started twice.`);
      if (!payload.reused) assert.equal(attemptOf(event), (attempts.get(node_id) ?? 0) + 1);
      for (const parent of ancestorsOf(plan, node_id))
        assert.equal(states.get(parent), "settled", `${node_id} started before ${parent} had settled.`);
      attempts.set(node_id, attemptOf(event));
      states.set(node_id, "running");
    } else if (type === "agent:dispatch:complete" || type === "agent:dispatch:failed") {
      assert.equal(states.get(node_id), "running", `${node_id} ended twice.`);
      states.set(node_id, ["retry", "fallback", "fail"].includes(payload.next) ? "failed" : "settled");
    }
  }
  const statuses = Object.values(result.nodes).map(({ status }) => status);
  for (const status of statuses) assert.match(status, /succeeded|failed|skipped|cancelled/);
  if (result.status !== "cancelled")
    assert.equal(result.status, statuses.includes("failed") ? "failed" : "succeeded");
}

function noCommittedCallRepeats({ events }) {
  const ended = new Set();
  for (const event of events) {
    if (!/^(tool:|llm:(request|completion)|board:write|agent:message|step:result)/.test(event.type)) continue;
    assert(!ended.has(callOf(event)), `${callOf(event)} has a ${event.type} after its end.`);
    if (event.type !== "tool:use" && event.type !== "llm:request") ended.add(callOf(event));
  }
}

/** `since` is the last event from before the witness began to watch. */
function nothingLeavesBeforeItsIntent({ events, witness, result, since = 0 }) {
  const [uses, requests] = ["tool:use", "llm:request"].map((type) => ofType(events.slice(since), type));
  for (const { id, effect } of witness.calls) {
    if (effect !== "once" && effect !== "idempotent") continue;
    const intents = count(uses, (use) => `${result.run_id}/${callOf(use)}` === id);
    assert(
      count(witness.calls, (call) => call.id === id) <= intents,
      `${id} ran with no intent in the journal.`,
    );
  }
  for (const { node_id } of witness.requests) {
    const isOwn = (other) => other.node_id === node_id;
    assert(
      count(witness.requests, isOwn) <= count(requests, isOwn),
      `${node_id} made an unjournaled request.`,
    );
  }
}

function onceToolsRepeatOnlyWithApproval({ events }) {
  const spent = new Set();
  for (const event of events) {
    if (event.type === "approval:answered" && event.payload.approved) spent.delete(callOf(event));
    if (event.type !== "tool:use" || event.payload.effect !== "once") continue;
    assert(!spent.has(callOf(event)), `${callOf(event)} was made again without approval.`);
    spent.add(callOf(event));
  }
}

/** An act counts at least once if nothing cut its node short, and at most once for each attempt that made it. */
function boundsOf({ witness, events, result }, isCounted) {
  const failed = events.filter(({ type, payload }) => type === "tool:result" && payload.error);
  const isWhole = (id) =>
    result.nodes[id].status === "succeeded" && !failed.some(({ node_id }) => node_id === id);
  const acts = [...witness.acts.values()].filter(isCounted);
  return {
    least: count(acts, ({ accepted, node_id }) => accepted && isWhole(node_id)),
    most: acts.reduce((sum, { keys }) => sum + keys.size, 0),
  };
}

function expectTally(run, what, found, isCounted) {
  const { least, most } = boundsOf(run, isCounted);
  assert(found >= least, `${what} was lost: ${found} of ${least}.`);
  assert(found <= most, `${what} was doubled: ${found} of ${most}.`);
}

function noWriteIsLostOrDoubled(run) {
  const { sum = 0, total = 0, log = [], seen = [], doc = {} } = run.result.board;
  expectTally(run, "An increment", sum, ({ verb }) => verb === "increment");
  expectTally(run, "An update", total, ({ verb }) => verb === "update");
  expectTally(run, "A shared edit", doc.shared ?? 0, ({ verb }) => verb === "editShared");
  for (const act of run.witness.acts.values()) {
    const { verb, label, node_id } = act;
    const list = { append: log, union: seen }[verb];
    if (list)
      expectTally(
        run,
        `The ${verb} ${label}`,
        count(list, (item) => item === label),
        (other) => other === act,
      );
    if (verb === "editOwn")
      expectTally(
        run,
        "An edit",
        doc[node_id] ?? 0,
        (other) => other.verb === verb && other.node_id === node_id,
      );
  }
  assert.equal(new Set(seen).size, seen.length, "A union holds an item twice.");
}

function everyMessageIsAccountedFor(run) {
  const { plan, events, result, witness } = run;
  const sent = ofType(events, "agent:message").map(({ payload: { message } }) => ({
    ...message,
    text: (message.payload ?? result.board[message.payload_ref]).trim(),
  }));
  for (const act of witness.acts.values()) {
    const copies = count(sent, ({ text }) => text === `<${act.label}>`);
    if (act.verb.startsWith("send"))
      expectTally(run, `The message ${act.label}`, copies, (other) => other === act);
  }
  for (const { node_id, prompt } of witness.requests) {
    const senders = prompt.includes("Your task") ? ancestorsOf(plan, node_id) : [];
    const due = sent.filter((message) => message.target === "broadcast" && senders.includes(message.node_id));
    for (const { id } of due)
      assert.equal(prompt.split(` id="${id}"`).length, 2, `${node_id} did not hear ${id} exactly once.`);
  }
}

function nothingIsLeftBehind({ leftovers, witness }) {
  assert(leftovers.actors <= STANDING_ACTORS, "An actor outlived its run.");
  assert.equal(leftovers.queued, 0, "Mail is still queued.");
  for (const { id, ended, signal } of witness.calls) assert(ended || signal.aborted, `${id} still waits.`);
}

function theBudgetHolds({ witness, result, since }) {
  assert.equal(witness.overspent, 0, "The model counted more tokens than the budget allowed.");
  if (witness.cap < Infinity && since === undefined)
    assert(
      witness.tokens <= result.usage.input_tokens + result.usage.output_tokens,
      "Spending went unreported.",
    );
}

function theJournalTellsTheSame({ result, shown, divergence, events }) {
  assert.deepEqual(shown, result);
  assert.equal(divergence, null);
  const failures = events.filter(
    ({ type, payload }) => payload.error && /^(tool:result|agent:dispatch)/.test(type),
  );
  for (const { payload } of failures)
    assert.match(payload.error.code, EXPECTED_FAILURES, payload.error.message);
}

/** What the plan, its user or an injected fault can cause. Anything else, such as `diverged`, is the engine's doing. */
const EXPECTED_FAILURES =
  /^(tool_failed|output_filtered|rejected|bad_output|timeout|model_\w+|injected_crash)$/;

/** These need only the journal, so they also hold of a run whose start the witness did not see. */
export function expectSoundJournal(run) {
  nodesStartOnceAndInOrder(run);
  noCommittedCallRepeats(run);
  onceToolsRepeatOnlyWithApproval(run);
  nothingIsLeftBehind(run);
  theJournalTellsTheSame(run);
}

export function expectSoundResume(run) {
  expectSoundJournal(run);
  nothingLeavesBeforeItsIntent(run);
  theBudgetHolds(run);
}

export function expectSound(run) {
  expectSoundResume(run);
  noWriteIsLostOrDoubled(run);
  everyMessageIsAccountedFor(run);
}

/**
 * The nodes whose work rightly differs from the calm run's: a tool of theirs was made to throw, a fault used up
 * an attempt, or they had failed and a resume gave them a fresh start. A crash or a slow store excuses nothing.
 */
function struckNodes(events) {
  const failed = new Set();
  const struck = new Set();
  for (const { type, node_id, payload } of events) {
    const { code = "", message = "" } = payload.error ?? {};
    if (type === "tool:result" && message === "The simulation failed this call.") struck.add(node_id);
    if (type === "agent:dispatch:failed" && /bad_output|timeout|model_|injected_crash/.test(code))
      struck.add(node_id);
    if (type === "agent:dispatch" && failed.has(node_id)) struck.add(node_id);
    if (payload.next === "fail") failed.add(node_id);
  }
  return struck;
}

/** A budget pause or a planned fallback also marks a result, but here neither may change it. */
const metByChance = ({ result, events }) =>
  result.order_dependent && events.some(({ payload }) => payload.order_dependent);

/** A large message's entry is named after its call, which a wasted turn or a skipped cache renumbers. */
function boardOf({ result }) {
  const nameOf = (key, value) => /^\w+\/\d+\//.exec(key)?.[0].concat(value.trim()) ?? key;
  return Object.fromEntries(Object.entries(result.board).map(([key, value]) => [nameOf(key, value), value]));
}

/** Says whether there was anything to compare. Usage is left out, since lost calls are paid for. */
export function expectCalmResult(run, calm, journals = [run.events]) {
  const struck = new Set([calm.events, ...journals].flatMap((events) => [...struckNodes(events)]));
  const isCancelled = run.result.status === "cancelled";
  const isWhole = struck.size === 0 && !isCancelled;
  // Work that was cut short may never have come to the meeting that marks the calm run.
  if (metByChance(run) || (!isWhole && metByChance(calm))) return false;
  for (const [id, node] of Object.entries(run.result.nodes)) {
    const expected = calm.result.nodes[id];
    if (node.status === "cancelled" || [id, ...ancestorsOf(run.plan, id)].some((own) => struck.has(own)))
      continue;
    if (node.cached) assert.deepEqual(node.output, expected.output);
    else assert.deepEqual({ [id]: node }, { [id]: expected });
  }
  if (isWhole) assert.deepEqual([run.result.status, boardOf(run)], [calm.result.status, boardOf(calm)]);
  return true;
}
