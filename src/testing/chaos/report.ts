import type { Failure } from "../../protocol/errors.ts";
import type { Json } from "../../protocol/json.ts";
import type { Finding } from "../../runtime/simulation/finding.ts";

/** A pure tool or a pattern that no simulation can run, and so was faked. */
export interface Intruder {
  readonly name: string;
  /** `"io"`: it starts real I/O or a real timer. `"unstable"`: it acts differently in two like runs. */
  readonly why: "io" | "unstable";
}

export interface CalmFailure {
  readonly node_id: string;
  readonly error: Failure;
  /** It was given a faked result of unknown shape, or no answer could be made up for it, so the fault may not be its own. */
  readonly guessed: boolean;
}

export interface Place {
  readonly kind: "status" | "output" | "board";
  /** A node's id, or a board entry's key. */
  readonly name: string;
}

/** What one run left in a place. */
export interface Sighting {
  /** Null for the calm run. */
  readonly seed: number | null;
  readonly with_faults: boolean;
  readonly value: Json;
}

export interface Difference extends Place {
  readonly seen: readonly [Sighting, Sighting];
}

/** Faults that a node did not survive. */
export interface Weakness {
  readonly node_id: string;
  readonly seed: number;
  /** Only those that it took. */
  readonly faults: readonly string[];
  readonly error: Failure;
  readonly mend: string;
}

/** What no plan should meet, whatever the schedule and the faults. */
export interface RealFailure {
  readonly code: Finding["code"];
  readonly message: string;
  /** Null for the calm run. */
  readonly seed: number | null;
  /** Shrunk, a step a line. */
  readonly schedule: readonly string[];
}

export interface ChaosReport {
  readonly task_id: string;
  readonly verdict: "sound" | "findings" | "incomplete";
  readonly scripted: true;
  readonly interrupted: boolean;
  readonly runs: {
    readonly total: number;
    readonly distinct: number;
    readonly without_faults: number;
    readonly with_faults: number;
    /** Those of `with_faults` in which a node failed for a weakness. */
    readonly failed_by_faults: number;
  };
  readonly resumes: number;
  /** Of calls in doubt. */
  readonly approvals: number;
  /** The approvals that the plan asked for. None is ever rejected. */
  readonly questions_approved: number;
  /** Nodes that reached their `budget` in some run, and went on without it. */
  readonly lifted_caps: readonly string[];
  /** Tools with effects that some run called. */
  readonly faked_tools: readonly string[];
  readonly not_simulated: readonly Intruder[];
  readonly calm_failures: readonly CalmFailure[];
  /** Whether the engine marked `order_dependent` any result that was compared. */
  readonly marked_order_dependent: boolean;
  readonly differences: readonly Difference[];
  /** Nodes that varied with the time, a random number or the run's id. They and their descendants are not compared. */
  readonly left_to_chance: readonly string[];
  readonly weaknesses: readonly Weakness[];
  readonly failure: RealFailure | null;
}
