import { defineActor } from "troupe/runtime";

export const Counter = defineActor({
  name: "counter",
  module: import.meta.url,
  setup(_ctx, start) {
    let count = start;
    return { add: (n) => void (count += n), read: () => count };
  },
});
