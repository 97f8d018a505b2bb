// Loaders for the libraries of actors on one thread, which several files of rows share.
export const troupe = () => import("./troupe/actors.ts");
export const nact = () => import("./nact.ts");
export const xstate = () => import("./xstate.ts");
export const erlang = () => import("./erlang.ts");
export const effect = async () => (await import("./effect.ts")).scheduled("async");
export const effectSync = async () => (await import("./effect.ts")).scheduled("sync");
