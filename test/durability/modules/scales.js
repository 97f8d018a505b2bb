import { defineActor } from "troupe/runtime";

export const Scales = defineActor({
  name: "scales",
  module: import.meta.url,
  setup: () => ({
    weigh() {
      globalThis.gc();
      return process.memoryUsage().heapUsed;
    },
  }),
});
