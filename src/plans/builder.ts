import type { output, ZodType } from "zod";
import type { Json, JsonSchema } from "../protocol/json.ts";
import type { AgentNode, PatternNode, Plan, PlanInput, PlanNode, ToolNode } from "../protocol/plan.ts";

type AnySchema = JsonSchema | ZodType;
/** A name, or anything that has one. The last member lets an object literal have other fields. */
type ToolName =
  string | { readonly name: string } | { readonly name: string; readonly [field: string]: unknown };
type Heading = Omit<Plan, "nodes">;

/** True for `string` and `n${number}`: ids that are only known at run time, and left to `checkPlan`. */
type IsComputed<Id extends PropertyKey> = {} extends Record<Id, unknown> ? true : false;

type LiteralIds<Outputs> = keyof { [Id in keyof Outputs as IsComputed<Id> extends true ? never : Id]: Id };

type NewId<Id extends string, Outputs> = Id extends LiteralIds<Outputs> ? never : Id;

type EarlierId<Id extends string, Outputs> = Id extends keyof Outputs
  ? Id
  : IsComputed<Id> extends true
    ? Id
    : keyof Outputs & string;

type Fields<Node, Dependency extends string, Outputs> = Omit<Node, "node_id" | "depends_on" | "tool"> & {
  readonly depends_on?: readonly EarlierId<Dependency, Outputs>[];
};

/** An output is JSON, so a `Date` that a schema makes comes back as its text. */
type Journaled<Value> = Json extends Value
  ? Value
  : Value extends { toJSON(): infer Plain }
    ? Plain
    : Value extends object
      ? { [Field in keyof Value]: Journaled<Value[Field]> }
      : Value;

type OutputOf<Schema, Otherwise> = [Schema] extends [never]
  ? Otherwise
  : Schema extends ZodType
    ? Journaled<output<Schema>>
    : Json;

/** A plan that knows each node's output type. Adding a node gives a new plan and leaves this one as it is. */
export interface PlanBuilder<Outputs = {}> extends PlanInput<{ [Id in keyof Outputs]: Outputs[Id] }> {
  agent<Id extends string, Dependency extends string = never, Schema extends AnySchema = never>(
    id: NewId<Id, Outputs>,
    fields: Fields<AgentNode<Schema>, Dependency, Outputs>,
  ): PlanBuilder<Outputs & Record<Id, OutputOf<Schema, string>>>;

  tool<Id extends string, Dependency extends string = never, Schema extends AnySchema = never>(
    id: NewId<Id, Outputs>,
    fields: Fields<ToolNode<Schema>, Dependency, Outputs> & {
      readonly tool: ToolName;
    },
  ): PlanBuilder<Outputs & Record<Id, OutputOf<Schema, Json>>>;

  pattern<Id extends string, Dependency extends string = never, Schema extends AnySchema = never>(
    id: NewId<Id, Outputs>,
    fields: Fields<PatternNode<Schema>, Dependency, Outputs>,
  ): PlanBuilder<Outputs & Record<Id, OutputOf<Schema, Json>>>;
}

export function definePlan(heading: Heading): PlanBuilder {
  return new Builder(heading, undefined) as unknown as PlanBuilder;
}

/** Newest first. Plans share their earlier nodes, so adding one copies nothing. */
interface Link {
  readonly node: PlanNode<AnySchema>;
  readonly previous: Link | undefined;
}

class Builder {
  readonly task_id: string;
  readonly root_task: string;
  readonly #last: Link | undefined;
  #nodes: readonly PlanNode<AnySchema>[] | undefined;

  /** Own and enumerable, so that the builder spreads and serializes like any other plan. */
  static readonly #nodesProperty = {
    enumerable: true,
    get(this: Builder) {
      return (this.#nodes ??= toList(this.#last));
    },
  };

  constructor({ task_id, root_task }: Heading, last: Link | undefined) {
    this.task_id = task_id;
    this.root_task = root_task;
    this.#last = last;
    Object.freeze(Object.defineProperty(this, "nodes", Builder.#nodesProperty));
  }

  agent(node_id: string, fields: Omit<AgentNode<AnySchema>, "node_id">): Builder {
    return this.#with({ node_id, ...fields });
  }

  tool(node_id: string, fields: { readonly tool: ToolName }): Builder {
    const { tool } = fields;
    return this.#with({ node_id, ...fields, tool: typeof tool === "string" ? tool : tool.name });
  }

  pattern(node_id: string, fields: Omit<PatternNode<AnySchema>, "node_id">): Builder {
    return this.#with({ node_id, ...fields });
  }

  #with(node: PlanNode<AnySchema>): Builder {
    return new Builder(this, { node: Object.freeze(node), previous: this.#last });
  }
}

function toList(last: Link | undefined): readonly PlanNode<AnySchema>[] {
  const nodes: PlanNode<AnySchema>[] = [];
  for (let link = last; link; link = link.previous) nodes.push(link.node);
  return Object.freeze(nodes.reverse());
}
