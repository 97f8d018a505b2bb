import { suggest } from "../plans/nearest.ts";
import { quote } from "../plans/wording.ts";
import { InputError } from "../protocol/errors.ts";
import type { Faults } from "../runtime/simulation/faults.ts";
import { MISHAPS } from "../runtime/simulation/mishaps.ts";

const SWITCHES = {
  delay: "delay",
  "actor-crash": "actorCrash",
  "thread-death": "threadDeath",
  "process-crash": "processCrash",
} satisfies Record<string, keyof Faults>;

const SITES = Object.entries<readonly string[]>(MISHAPS);
const NAMES = [
  "all",
  "none",
  ...Object.keys(SWITCHES),
  ...SITES.flatMap(([site, kinds]) => [site, ...kinds.map((kind) => `${site}:${kind}`)]),
];

/** Reads a list such as `thread-death,model:stall,store`. */
export function faultsFrom(list = "all"): Faults {
  const names = list.split(",").map((name) => name.trim());
  const refuse = (problem: string) => new InputError("--faults", [problem]);
  const unknown = names.find((name) => !NAMES.includes(name));
  if (unknown !== undefined) throw refuse(`there is no fault ${quote(unknown)}. ${suggest(unknown, NAMES)}`);
  if (names.includes("none") && names.length > 1) throw refuse('"none" must stand alone.');

  const isOn = (...spellings: string[]) => ["all", ...spellings].some((name) => names.includes(name));
  const switches = Object.entries(SWITCHES).filter(([name]) => isOn(name));
  const sites = SITES.map(
    ([site, kinds]) => [site, kinds.filter((kind) => isOn(site, `${site}:${kind}`))] as const,
  );
  return {
    ...Object.fromEntries(switches.map(([, fault]) => [fault, true])),
    ...Object.fromEntries(sites.filter(([, kinds]) => kinds.length > 0)),
  };
}
