export type { Faults } from "../runtime/simulation/faults.ts";
export { explore, type Explored, type ExploreOptions } from "./explore.ts";
export { ScheduleFailure } from "./failure.ts";
export { simulate, type Simulated, type SimulateOptions } from "./simulate.ts";
export { scriptedModel } from "./scripted-model.ts";
export type { Reply, Script, ScriptedModel, ScriptedOptions, ScriptedServer } from "./scripted-model.ts";
