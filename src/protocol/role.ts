import type { MessageType } from "./message.ts";

/** Who an agent is. Roles are data, so that agents can run on any thread. */
export interface Role {
  readonly name: string;
  readonly prompt: string;
  /** A name in the model table, usually a tier. */
  readonly model: string;
  readonly temperature?: number;
  /** The only tools that the agent sees. */
  readonly tools: readonly string[];
  /** The broadcasts that enter its prompt. */
  readonly subscribes: readonly MessageType[];
  /** Points to go through before answering. */
  readonly checklist?: readonly string[];
  /** The project's own rules. */
  readonly conventions?: string;
}

/** A new role needs a `prompt`. Under a name that is taken, the given fields replace that role's. */
export type RoleInput = Pick<Role, "name"> & Partial<Role>;
