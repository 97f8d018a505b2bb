// A token goes round a ring of actors until its hops run out. Ping-pong is a ring of two.
import type { Tally } from "./tally.ts";

export type Style = "plain" | "async" | "object";

interface Parcel {
  readonly left: number;
  readonly kind: string;
  readonly route: { readonly from: string; readonly to: string };
}

export type Token = number | Parcel;

export function token(style: Style, left: number): Token {
  return style === "object" ? { left, kind: "hop", route: { from: "previous", to: "next" } } : left;
}

/** The handler of each actor in the ring. */
export function relay(style: Style, tally: Tally, forward: (token: Token) => void) {
  const hop = (received: Token): void => {
    const left = (typeof received === "number" ? received : received.left) - 1;
    tally.count++;
    if (left === 0) tally.finish();
    else forward(token(style, left));
  };
  return style === "async" ? async (received: Token) => hop(received) : hop;
}
