export { TroupeError } from "../protocol/errors.ts";
export type { Priority } from "../protocol/priority.ts";
export { defineActor } from "./actor.ts";
export type {
  ActorDefinition,
  ActorRef,
  Cancel,
  Context,
  Exit,
  Later,
  SendOptions,
  SpawnOptions,
  Task,
} from "./actor.ts";
export type { Backoff, Supervision } from "./restart.ts";
export type { System, ThreadStats } from "./system.ts";
export type { Chaos } from "./threads/chaos.ts";
export { createSystem, type CreateSystemOptions } from "./threads/create-system.ts";
export {
  type DeadLetter,
  deadLetters,
  defineTopic,
  lifecycle,
  type LifecycleEvent,
  type Topic,
} from "./topic.ts";
