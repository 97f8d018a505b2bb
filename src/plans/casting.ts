import type { AgentNode, PlanNode } from "../protocol/plan.ts";
import type { Role } from "../protocol/role.ts";

export interface Casting {
  readonly role: Role;
  /** A name in the model table. */
  readonly model: string;
}

/** Who plays an agent node, at first or once it has fallen back. */
export function cast(node: AgentNode, fellBack: boolean, roleNamed: (name: string) => Role): Casting {
  const strategy = fellBack ? node.fallback_strategy : undefined;
  const understudy = typeof strategy === "object" && !("default" in strategy) ? strategy : {};
  const role = roleNamed(understudy.role ?? node.agent_role);
  // Another role brings its own model: the node's was chosen for the first.
  return { role, model: understudy.model ?? (understudy.role ? undefined : node.model) ?? role.model };
}

/** The role, tool or pattern that a plan names for a node. */
export function actorOf(node: PlanNode): string {
  return "agent_role" in node ? node.agent_role : "tool" in node ? node.tool : node.pattern;
}
