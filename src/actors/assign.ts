import { actorOf, cast, type Casting } from "../plans/casting.ts";
import { resultMessage, taskMessage, upstreamOf } from "../plans/mail.ts";
import { resolveReferences } from "../plans/references.ts";
import type { NodeState } from "../plans/node-state.ts";
import type { RunState } from "../plans/state.ts";
import type { Json } from "../protocol/json.ts";
import type { AgentMessage } from "../protocol/message.ts";
import type { Model } from "../protocol/model.ts";
import { type AgentNode, type PlanNode, RUN_INPUT } from "../protocol/plan.ts";
import type { Role } from "../protocol/role.ts";
import type { Assignment, Part, Setting } from "./assignment.ts";
import type { Catalog } from "./brief.ts";

/** Results from further up than a node's own dependencies are shown while the whole stays under this. */
const MOST_UPSTREAM_BYTES = 128 * 1024;

export function castOf(node: AgentNode, state: NodeState, { roles }: Catalog): Casting {
  return cast(node, state.fellBack, (name) => roles[name] as Role);
}

/** The role, tool or pattern that does a node's work now. */
export function sourceOf(node: PlanNode, state: NodeState, catalog: Catalog): string {
  return "agent_role" in node ? castOf(node, state, catalog).role.name : actorOf(node);
}

/** All that an agent needs for a node's current attempt. Throws if the node's `args` name what does not exist. */
export function assign<Around extends Setting>(
  runId: string,
  run: RunState,
  index: number,
  attempt: number,
  surroundings: Around,
  now: number,
): Assignment<Around> {
  const { graph, nodes, start } = run;
  const node = graph.nodes[index] as PlanNode;
  const state = nodes[index] as NodeState;
  const work =
    "agent_role" in node
      ? partOf(run, index, taskMessage(node, attempt, now), surroundings.catalog)
      : {
          name: actorOf(node),
          args: resolveReferences(node.args ?? {}, (from) =>
            from === RUN_INPUT ? start.input : run.node(from).output,
          ),
        };

  const inputs: Record<string, Json> = {};
  // Only functions read these. A model is shown its dependencies' results as messages.
  if ("name" in work || work.role.tools.length > 0) {
    for (const at of graph.dependencies[index] ?? [])
      inputs[(graph.nodes[at] as PlanNode).node_id] = (nodes[at] as NodeState).output;
  }
  const place = { run_id: runId, node_id: node.node_id, attempt, input: start.input, inputs };
  const parsed = node.output_schema !== undefined && start.parsed_nodes.includes(node.node_id);
  return { surroundings, node, place, work, parsed, calls: state.calls, clockMs: state.clockMs };
}

function partOf(run: RunState, index: number, task: AgentMessage, catalog: Catalog): Part {
  const node = run.graph.nodes[index] as AgentNode;
  const state = run.nodes[index] as NodeState;
  const { role, model } = castOf(node, state, catalog);
  // A token is rarely under two bytes, so this leaves at least half the window for the rest.
  const room = Math.min((catalog.models[model] as Model).context_window, MOST_UPSTREAM_BYTES);
  const { shown, partial } = upstreamOf(run, index, room);
  const results = shown.map((at) =>
    reportOf(run.graph.nodes[at] as PlanNode, run.nodes[at] as NodeState, catalog),
  );
  return { role, model, task, results, partial };
}

function reportOf(node: PlanNode, state: NodeState, catalog: Catalog): AgentMessage {
  const output =
    state.status === "skipped" ? "[This node failed and was skipped, so it has no result.]" : state.output;
  return resultMessage(node, sourceOf(node, state, catalog), {
    attempt: state.attempt,
    settledAt: state.settledAt,
    degraded: state.degraded,
    output,
  });
}
