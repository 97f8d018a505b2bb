import type { Plan } from "../../protocol/plan.ts";
import type { RoleInput } from "../../protocol/role.ts";

export const DEMO_ROLES: readonly RoleInput[] = [
  { name: "coder", tools: ["send_message"] },
  { name: "tester", tools: ["run_examples"] },
];

export const DEMO_PLAN: Plan = {
  task_id: "troupe-demo",
  root_task: 'Let users of our job scheduler write timeouts such as "1h30m", not 5400.',
  nodes: [
    {
      node_id: "scope",
      agent_role: "planner",
      description: "Say what is in this change and what is not.",
    },
    {
      node_id: "design",
      agent_role: "architect",
      description: "Fix the grammar and the functions, so that two coders can work at once.",
      depends_on: ["scope"],
    },
    {
      node_id: "parser",
      agent_role: "coder",
      description: "Write parseDuration. Tell the reviewer of anything that needs a second look.",
      depends_on: ["design"],
    },
    {
      node_id: "formatter",
      agent_role: "coder",
      description: "Write formatDuration.",
      depends_on: ["design"],
    },
    {
      node_id: "test",
      agent_role: "tester",
      description: "Run both functions on examples, bad input among them.",
      depends_on: ["parser", "formatter"],
    },
    {
      node_id: "review",
      agent_role: "reviewer",
      description: "Review both functions against the design.",
      depends_on: ["parser", "formatter"],
      output_schema: {
        type: "object",
        properties: { approved: { type: "boolean" }, notes: { type: "array", items: { type: "string" } } },
        required: ["approved", "notes"],
        additionalProperties: false,
      },
    },
    {
      node_id: "changelog",
      agent_role: "summarizer",
      description: "Write the entry for the changelog.",
      depends_on: ["test", "review"],
    },
  ],
};
