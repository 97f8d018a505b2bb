export { simulate, type Simulated, type SimulateOptions } from "../runtime/simulation/simulate.ts";
export { scriptedModel } from "./scripted-model.ts";
export type { Reply, Script, ScriptedModel, ScriptedOptions, ScriptedServer } from "./scripted-model.ts";
