import { defineActor } from "troupe/runtime";
import { crunch } from "../../work/crunch.ts";

export const Remote = defineActor({
  name: "remote",
  module: import.meta.url,
  setup: () => ({ echo: (payload: unknown) => payload, crunch }),
});
