// The tools, the pattern and the model that act out a plot. They tell a witness what they really did.
import { hash } from "node:crypto";
import { scriptedModel } from "troupe/testing";
import { promptOf } from "../engine/support.ts";

export const newWitness = () => ({
  /** Every start of a tool or pattern, and every request that reached the model. */
  calls: [],
  requests: [],
  /** Every write and message, by where it stands in the plan. */
  acts: new Map(),
  cap: Infinity,
  tokens: 0,
  overspent: 0,
});

const digest = (text) => hash("sha1", text).slice(0, 8);
const bump = (field) => (draft) => void (draft[field] = (draft[field] ?? 0) + 1);
const note = (payload, fields) => ({ type: "context_response", payload, ...fields });

/** The deeds that leave something behind. `label` is the deed's own. */
const ACTS = {
  increment: ({ board }) => board.increment("sum"),
  append: ({ board }, label) => board.append("log", label),
  union: ({ board }, label) => board.union("seen", [label, "everyone"]),
  update: ({ board }) => board.update("total", (n = 0) => n + 1),
  setOwn: ({ board, node_id }, label) => board.set(`${node_id}/own`, label),
  setShared: ({ board }, label) => board.set("flag", label),
  editOwn: ({ board, node_id }) => board.edit("doc", bump(node_id)),
  editShared: ({ board }) => board.edit("doc", bump("shared")),
  send: (step, label) => step.send(note(`<${label}>`)),
  sendLarge: (step, label) => step.send(note(`<${label}>`.padEnd(4100))),
  sendTo: (step, label) => step.send(note(`<${label}>`, { target: "n1", priority: "high" })),
};

export function castOf(witness) {
  async function act(step, verb, label) {
    const record = witness.acts.get(label) ?? { verb, label, node_id: step.node_id, keys: new Set() };
    witness.acts.set(label, record);
    record.keys.add(step.key);
    try {
      await ACTS[verb](step, label);
      record.accepted = true;
    } catch (error) {
      if (error.code !== "board_conflict" && error.code !== "undeliverable") throw error;
      record.accepted = false;
    }
    return record.accepted;
  }

  const fan = (step, branches, label) =>
    branches.map(({ deeds, ms }, at) =>
      step.scope("branch", async (own) => {
        const said = await actOut(own, deeds, `${label}.${at}`);
        await own.sleep(ms);
        return { at, said };
      }),
    );

  const deedsBy = {
    sleep: (step, { ms }) => step.sleep(ms),
    look: (step) => step.inputs,
    get: async ({ board }) => [await board.get("log"), await board.get("total"), await board.get("doc")],
    getLive: ({ board }) => board.get("sum", { live: true }),
    inbox: async (step) => (await step.inbox()).map(({ payload }) => payload.trim()),
    approve: (step, _, label) => step.approve(label),
    model: async (step, _, content) =>
      (await step.model({ messages: [{ role: "user", content }] })).finish_reason,
    tool: (step, { name, deeds }, label) => step.tool(name, { label, deeds }),
    all: (step, { branches }, label) => Promise.all(fan(step, branches, label)),
    async race(step, { branches }, label) {
      const runners = fan(step, branches, label);
      // The journal holds this call, so code that runs again diverges unless it finds the same winner.
      await step.tool("idempotent", { label, deeds: [], winner: (await Promise.race(runners)).at });
      return Promise.all(runners);
    },
  };

  async function actOut(step, deeds, label) {
    const said = [];
    for (const [at, deed] of deeds.entries()) {
      const own = `${label}.${at}`;
      said.push(await (deed.verb in ACTS ? act(step, deed.verb, own) : deedsBy[deed.verb](step, deed, own)));
    }
    return said;
  }

  const define = (name, fields) => ({
    name,
    description: name,
    ...fields,
    async run({ label, deeds, failures = 0 }, step) {
      const call = { id: step.key, signal: step.signal, effect: fields.effect, ended: false };
      witness.calls.push(call);
      const said = await actOut(step, deeds, label).finally(() => (call.ended = true));
      if (step.attempt <= failures) throw new Error("It failed as planned.");
      return { said };
    },
  });

  return {
    tools: [
      ...["pure", "idempotent", "once"].map((effect) => define(effect, { effect })),
      define("guarded", { effect: "once", approval: true }),
    ],
    patterns: [define("pattern", {})],
    roles: [
      { name: "coder", prompt: "Do as you are told.", conventions: "None.", tools: ["idempotent"] },
      { name: "tester", prompt: "Do as you are told.", tools: ["pure"] },
    ],
    model: { ...scriptedModel((request) => bill(witness, request), QUIETLY), max_output_tokens: 400 },
  };
}

const QUIETLY = { record: false, chunkSize: 10_000 };

/** Charges nearly the most that a request could cost, so that a budget has no slack to hide a fault in. */
function bill(witness, request) {
  const prompt = promptOf(request);
  const usage = { input_tokens: prompt.length, output_tokens: request.max_tokens };
  witness.requests.push({ ...request.caller, prompt });
  witness.tokens += usage.input_tokens + usage.output_tokens;
  witness.overspent = Math.max(witness.overspent, witness.tokens - witness.cap);
  return { ...replyTo(request, prompt), usage, delay_ms: 30 };
}

/** Has its job done by a tool, and then answers with a digest of all that it was told. */
function replyTo({ messages, tools, caller, output_schema }, prompt) {
  const { failures = 0, ...job } = JSON.parse(/^Do: (.*)$/m.exec(prompt)?.[1] ?? '{"deeds":[]}');
  const results = messages.filter(({ role, content }) => role === "tool" && !content.includes("JSON"));
  if (job.deeds.length > 0 && results.length === 0)
    return { tool_calls: [{ name: tools[0].name, arguments: job }] };
  if (caller.attempt <= failures) return { content: "No.", finish_reason: "content_filter" };
  // A malformed answer costs a turn. That adds a complaint and renumbers later messages, and may change no more.
  const told = messages.filter(({ role, content }) => role === "user" && !content.startsWith("Your answer"));
  const texts = [...told, ...results].map(({ content }) => content.replaceAll(/ id="[^"]*"/g, ""));
  const said = digest(texts.join());
  return output_schema ? { json: { said } } : { content: said };
}
