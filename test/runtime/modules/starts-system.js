// The mistake: one file both defines an actor for other threads and starts a system.
import { createSystem, defineActor } from "troupe/runtime";

export const Greeter = defineActor({
  name: "greeter",
  module: import.meta.url,
  setup: () => ({ greet: () => "hi" }),
});

const system = await createSystem({ threads: 1 });
console.log(await system.ask(system.spawn(Greeter), "greet").catch((error) => error.message));
await system.close();
