import { threadId } from "node:worker_threads";

const tool = (name, effect, run) => ({ name, description: name, effect, module: import.meta.url, run });

function spinForever() {
  for (;;);
}

export const where = tool("where", "pure", async (_, step) => {
  await step.board.update("total", (n = 0) => n + 1);
  return { thread: threadId, host: await step.tool("here") };
});

/** Waits, by way of a tool on the host, for the test to let it go on. */
export const held = tool("held", "idempotent", async ({ n }, step) => {
  await step.board.increment("held/count");
  await step.tool("hold");
  return n;
});

export const heldOnce = tool("held_once", "once", (_, step) => step.tool("hold"));

export const thinker = tool("thinker", "pure", async (_, step) => {
  const ask = () => step.model({ messages: [{ role: "user", content: "Hello" }] });
  await ask();
  await step.tool("hold");
  await ask();
});

export const spinBefore = tool("spin_before", "idempotent", spinForever);

export const spinAfter = tool("spin_after", "idempotent", async (_, step) => {
  await step.now();
  spinForever();
});

export const quit = tool("quit", "once", () => process.exit(3));
