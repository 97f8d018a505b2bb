import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { scratchDatabase } from "../harness/scratch.ts";
import { produce, type Runner, type Store } from "../work/plan.ts";

// Plain annotations, which unlike a schema validate nothing. A channel may not share a node's name.
const text = () => Annotation<string>();
const State = Annotation.Root({
  input: text(),
  t1: text(),
  t2: text(),
  t3: text(),
  t4: text(),
  t5: text(),
  t6: text(),
});

const graph = new StateGraph(State)
  .addNode("n1", ({ input }) => ({ t1: produce("n1", [input]) }))
  .addNode("n2", ({ t1 }) => ({ t2: produce("n2", [t1]) }))
  .addNode("n3", ({ t2 }) => ({ t3: produce("n3", [t2]) }))
  .addNode("n4", ({ t2 }) => ({ t4: produce("n4", [t2]) }))
  .addNode("n5", ({ t3, t4 }) => ({ t5: produce("n5", [t3, t4]) }))
  .addNode("n6", ({ t5 }) => ({ t6: produce("n6", [t5]) }))
  .addEdge(START, "n1")
  .addEdge("n1", "n2")
  .addEdge("n2", "n3")
  .addEdge("n2", "n4")
  .addEdge(["n3", "n4"], "n5")
  .addEdge("n5", "n6")
  .addEdge("n6", END);

function syncedSaver(): SqliteSaver {
  const saver = SqliteSaver.fromConnString(scratchDatabase());
  // Left alone, it would not sync a commit to disk.
  saver.db.pragma("journal_mode = WAL");
  saver.db.pragma("synchronous = FULL");
  return saver;
}

export function runner(store: Store): Runner {
  const app = graph.compile(store === "durable" ? { checkpointer: syncedSaver() } : {});
  return async (input) => {
    // "async" makes Troupe's promise for pure tools: each step is saved, and only the result waits for the disk.
    // "exit" is faster, but a crash loses the whole run.
    const state = await app.invoke({ input }, { configurable: { thread_id: input }, durability: "async" });
    return [state.t1, state.t2, state.t3, state.t4, state.t5, state.t6];
  };
}
