// Usage: count.js MODULE. Prints 3, and must then exit by itself.
import { createSystem } from "troupe/runtime";

const { Counter } = await import(process.argv[2]);
const system = await createSystem({ threads: 2 });
const counter = system.spawn(Counter, 1);
const { signal } = new AbortController();
// More listeners than Node lets one signal have without a warning.
await Promise.all(Array.from({ length: 1000 }, () => system.ask(counter, "read", undefined, { signal })));
system.killThread(counter.thread);
system.tell(counter, "add", 2);
console.log(await system.ask(counter, "read"));
void system.sleep(1e9);
await system.close();
