export class Link<Item> {
  readonly item: Item;
  list: List<Item> | undefined;
  before: Link<Item> | undefined;
  after: Link<Item> | undefined = undefined;

  constructor(list: List<Item>, item: Item, before: Link<Item> | undefined) {
    this.item = item;
    this.list = list;
    this.before = before;
  }

  /** Safe to call again. */
  remove(): void {
    const { list, before, after } = this;
    if (!list) return;
    if (before) before.after = after;
    else list.first = after;
    if (after) after.before = before;
    else list.last = before;
    this.list = this.before = this.after = undefined;
  }
}

/**
 * Items in the order added, each removed through its link. A long-lived `Set` whose members come and go is
 * rehashed over and over, and each old table keeps the garbage collector from freeing the next.
 */
export class List<Item> {
  first: Link<Item> | undefined = undefined;
  last: Link<Item> | undefined = undefined;

  add(item: Item): Link<Item> {
    const link = new Link(this, item, this.last);
    if (this.last) this.last.after = link;
    else this.first = link;
    return (this.last = link);
  }

  shift(): Item | undefined {
    const { first } = this;
    first?.remove();
    return first?.item;
  }

  toArray(): Item[] {
    const items: Item[] = [];
    for (let link = this.first; link; link = link.after) items.push(link.item);
    return items;
  }
}
