/** An array of that many empty places. */
export function slotsOf<Item>(length: number): (Item | undefined)[] {
  // oxlint-disable-next-line unicorn/no-new-array -- Array.from is far slower at this
  return new Array<Item | undefined>(length);
}
