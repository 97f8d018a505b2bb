import { expect, test } from "vitest";
import {
  agent,
  call,
  ofType,
  outcomeOf,
  outcomeOfCode,
  planOf,
  promptOf,
  requestsOf,
  toolOf,
} from "./support.ts";

const TYPES = [
  "task_assign",
  "result_submit",
  "review_request",
  "review_verdict",
  "context_query",
  "context_response",
  "conflict_alert",
  "handoff",
];

async function sendAll(step, drafts) {
  for (const draft of drafts) await step.send(draft);
}

const post = toolOf("post", (drafts, step) => sendAll(step, drafts));
const reader = (fields = {}) => ({ code: (step) => step.inbox(), depends_on: ["a"], ...fields });

test.each(TYPES)("a %s message arrives with all its fields", async (type) => {
  const { nodes } = await outcomeOfCode({
    a: (step) => step.send({ type, target: "b", payload: { n: 1 } }),
    b: reader(),
  });
  const { id } = nodes.a.output;
  expect(nodes.b.output).toEqual([
    {
      id,
      type,
      source: "a",
      target: "b",
      node_id: "a",
      payload: { n: 1 },
      priority: "normal",
      timestamp: expect.any(Number),
      correlation_id: id,
    },
  ]);
});

test("a task and its result are messages, tied by a correlation id", async () => {
  const { events } = await outcomeOf(planOf(agent("a")));
  const [task, result] = events.flatMap(({ payload }) => payload.message ?? []);
  expect(task).toMatchObject({ type: "task_assign", source: "orchestrator", target: "a" });
  expect(result).toMatchObject({ type: "result_submit", source: "coder", correlation_id: task.id });
});

test("a broadcast reaches those who subscribe by role or by node, and a role's name reaches its nodes", async () => {
  const args = [
    { type: "review_request", payload: "FOR-ALL" },
    { type: "context_response", payload: "FOR-TESTERS", target: "tester" },
  ];
  const after = (id, fields) => agent(id, { depends_on: ["a"], ...fields });
  const plan = planOf(
    call("a", "post", { args }),
    after("by_role", { agent_role: "reviewer" }),
    after("by_node", { subscribes: ["review_request"] }),
    after("tests", { agent_role: "tester" }),
    after("deaf"),
  );
  const { requests, order_dependent } = await outcomeOf(plan, { tools: [post] });
  const heard = requests.map((request) => [request.caller.node_id, promptOf(request).match(/FOR-\w+/g)]);
  expect(Object.fromEntries(heard)).toEqual({
    by_role: ["FOR-ALL"],
    by_node: ["FOR-ALL"],
    tests: ["FOR-TESTERS"],
    deaf: null,
  });
  expect(order_dependent).toBe(false);
});

test("the most pressing messages come first, in the order sent within each priority", async () => {
  const drafts = ["normal", "high", "urgent", "high"].map((priority, payload) => ({
    type: "handoff",
    target: "b",
    priority,
    payload,
  }));
  const { nodes } = await outcomeOfCode({ a: (step) => sendAll(step, drafts), b: reader() });
  expect(nodes.b.output.map(({ payload }) => payload)).toEqual([2, 1, 3, 0]);
});

test("large payloads and results travel by reference, and arrive whole", async () => {
  const [note, result] = ["n".repeat(10_000), "r".repeat(10_000)];
  const big = toolOf("big", async (_, step) => (await step.send({ type: "handoff", payload: note }), result));
  const { events, requests } = await outcomeOf(planOf(call("a", "big"), agent("b", { depends_on: ["a"] })), {
    tools: [big],
  });
  expect(ofType(events, "agent:message")[0].payload.message).toMatchObject({
    payload: null,
    payload_ref: expect.any(String),
  });
  expect([note, result].map((body) => promptOf(requests[0]).includes(body))).toEqual([true, true]);
});

test("an agent at work hears another's send_message at its next turn, once", async () => {
  const send = { name: "send_message", arguments: { type: "conflict_alert", target: "b", payload: "CLASH" } };
  const wait = { tool_calls: [{ name: "nap", arguments: { ms: 100 } }] };
  const { requests, events, order_dependent } = await outcomeOf(planOf(agent("a"), agent("b")), {
    script: { nodes: { a: [{ tool_calls: [send], delay_ms: 10 }, "Done"], b: [wait, wait, "Done"] } },
    roles: [{ name: "coder", tools: ["send_message", "nap"] }],
  });
  const prompts = requestsOf(requests, "b").map(promptOf);
  expect(prompts.map((prompt) => prompt.split("CLASH").length - 1)).toEqual([0, 1, 1]);
  expect(prompts[1]).toContain('type="conflict_alert" from="coder" node="a"');
  expect(ofType(events, "context:injection")).toMatchObject([
    { node_id: "b", payload: { node_id: "a", bytes: 5 } },
  ]);
  expect(order_dependent).toBe(true);
});

test.each([
  [{ target: "frist" }, 'Did you mean "first"?'],
  [{ target: "first" }, "it has finished"],
  [{ type: "gossip" }, '"type" cannot be "gossip"'],
  [{ payload: undefined }, '"payload" is missing'],
])("a message with %o is refused", async (fields, reason) => {
  const code = (step) => step.send({ type: "handoff", payload: 1, ...fields });
  const { nodes } = await outcomeOfCode({ first: () => 1, b: { code, depends_on: ["first"] } });
  expect(nodes.b.error.message).toContain(reason);
});
