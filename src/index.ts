export type { NodeDelta } from "./actors/wiring.ts";
export type {
  AnswerOptions,
  Engine,
  ForkOptions,
  PruneOptions,
  Resumed,
  ResumeOptions,
  Run,
  StartOptions,
} from "./engine/api.ts";
export type { RunArchive } from "./engine/archive.ts";
export { createEngine } from "./engine/create-engine.ts";
export { definePattern, defineTool } from "./engine/define.ts";
export type { EventOptions } from "./engine/history.ts";
export { loadPlan } from "./engine/load-plan.ts";
export type { Config, EngineOptions, ModelConfig } from "./engine/options.ts";
export { definePlan, type PlanBuilder } from "./plans/builder.ts";
export type { Budget } from "./protocol/budget.ts";
export { type Failure, InputError, TroupeError } from "./protocol/errors.ts";
export type { RunEvent } from "./protocol/event.ts";
export type { Json } from "./protocol/json.ts";
export { LIMITS } from "./protocol/limits.ts";
export type { AgentMessage, MessageDraft, MessageType } from "./protocol/message.ts";
export type { CallOptions, ChatMessage, Completion, ModelAdapter, ModelRequest } from "./protocol/model.ts";
export type { Plan, PlanInput, PlanNode } from "./protocol/plan.ts";
export type {
  Approval,
  Decision,
  NodeResult,
  Replay,
  RunResult,
  RunSummary,
  Usage,
} from "./protocol/result.ts";
export type { Role, RoleInput } from "./protocol/role.ts";
export type { Board, ModelCall, Step } from "./protocol/step.ts";
export type { Pattern, Tool } from "./protocol/tool.ts";
