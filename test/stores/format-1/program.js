// The program that wrote runs.db. Neither may ever change: a new format gets a folder of its own.
// The paused node is a pattern, so that the built-in prompts stay free to change.
const count = { name: "count", description: "Count", effect: "pure", run: (text) => text.length };
const draft = {
  name: "draft",
  async run(_, step) {
    const { content } = await step.model({
      messages: [{ role: "user", content: "Write a line. ".repeat(10) }],
    });
    await step.board.append("draft", content);
    return { content, length: await step.tool("count", content), ...(await step.approve(content)) };
  },
};

export const functions = { tools: [count], patterns: [draft] };

export const finished = {
  task_id: "finished",
  root_task: "Write and count",
  nodes: [
    { node_id: "write", agent_role: "coder", description: "Write a line" },
    { node_id: "count", tool: "count", args: "four", cacheable: true },
  ],
};

export const paused = {
  task_id: "paused",
  root_task: "Draft",
  nodes: [{ node_id: "draft", pattern: "draft" }],
};
