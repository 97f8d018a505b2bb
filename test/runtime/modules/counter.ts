import { defineActor } from "troupe/runtime";

export const Counter = defineActor({
  name: "counter",
  module: import.meta.url,
  setup(_ctx, start: number) {
    let count = start;
    return { add: (n: number) => void (count += n), read: () => count };
  },
});
