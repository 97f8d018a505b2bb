// The classic bugs, which the tests own.
import type { System } from "troupe/runtime";

export type Scenario = (system: System) => Promise<unknown>;

export interface Bug {
  readonly name: string;
  /** Part of the message that it fails with. */
  readonly symptom: string;
  readonly scenario: Scenario;
  readonly twin: Scenario;
}

const source = new URL("../../../test/testing/bugs/index.js", import.meta.url);

export const { bugs } = (await import(source.href)) as { bugs: readonly Bug[] };
