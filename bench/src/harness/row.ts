/** How much work a measurement does. */
export interface Scale {
  /** The operations in one round. */
  readonly size: number;
  /** Short rounds repeat for at least this long, so a fast contender is timed as surely as a slow one. */
  readonly windowMs: number;
}

export type Unit =
  "messages/s" | "asks/s" | "restarts/s" | "runs/s" | "actors/s" | "µs" | "bytes" | "% of a core";

/**
 * A bound on the subject's figure divided by the best of its peers': the highest for `at_least`, the lowest
 * for `at_most`. With no peers, it is a bound on the figure itself.
 */
export interface Target<Name extends string = string> {
  readonly subject: Name;
  readonly peers: readonly Name[];
  readonly goal: "at_least" | "at_most";
  /** Left out, the ratio is reported with no verdict. */
  readonly bound?: number;
}

interface RowData<Name extends string = string> {
  readonly id: string;
  readonly title: string;
  readonly note?: string;
  readonly unit: Unit;
  readonly size: { readonly full: number; readonly quick: number };
  readonly targets: readonly Target<Name>[];
}

export interface Row extends RowData {
  readonly contenders: readonly string[];
  measure(contender: string, scale: Scale): Promise<number>;
}

interface RowDefinition<Libraries> extends RowData<NoInfer<keyof Libraries & string>> {
  /** Loaders, so that a process holds no library but the one that it measures. */
  readonly contenders: { readonly [Name in keyof Libraries]: () => Promise<Libraries[Name]> };
  /** Drives every contender alike, and throws on a wrong result. */
  readonly measure: (library: NoInfer<Libraries[keyof Libraries]>, scale: Scale) => Promise<number>;
}

export function defineRow<Libraries>({ contenders, measure, ...data }: RowDefinition<Libraries>): Row {
  return {
    ...data,
    contenders: Object.keys(contenders),
    measure: async (name, scale) => measure(await contenders[name as keyof Libraries](), scale),
  };
}
