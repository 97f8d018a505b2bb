import { createRequire } from "node:module";
import type * as Yaml from "yaml";
import { messageOf, TroupeError } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import { toJson } from "./json-value.ts";
import { repeatedKey, SyntaxFault, tooDeep } from "./syntax-fault.ts";
import { quote } from "./wording.ts";

const require = createRequire(import.meta.url);
let yaml: typeof Yaml;

/** Beside the open collections, the parser's stack holds the document and the current scalar. */
const MAX_PARSER_STACK = LIMITS.nesting + 2;

export function parseYaml(text: string): unknown {
  yaml ??= require("yaml") as typeof Yaml;
  const composer = new yaml.Composer({ merge: true, uniqueKeys: false, logLevel: "silent" });
  const [first, second] = composer.compose(tokenize(text), true, text.length);
  const document = first!;
  // An unknown tag is only a warning to the library, which then drops that word from the text.
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (error) throw new SyntaxFault(error.pos[0], error.message);
  if (second?.contents && second.contents.range[1] > second.contents.range[0]) {
    throw new SyntaxFault(second.range[0], "a second YAML document starts here. Keep one to a file");
  }
  if (document.contents) new Expander().expand(document.contents, 0);
  return toJson(toValue(document), "the document", LIMITS.planBytes);
}

/** Feeds the parser by hand, to stop at deep nesting before the rest is read. */
function* tokenize(text: string): Generator<Yaml.CST.Token> {
  const parser = new yaml.Parser();
  for (const lexeme of new yaml.Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_PARSER_STACK) throw tooDeep(parser.offset);
  }
  yield* parser.end();
}

function toValue(document: Yaml.Document): unknown {
  try {
    return document.toJS();
  } catch (error) {
    throw new TroupeError("bad_input", `${messageOf(error)}.`);
  }
}

/**
 * Puts each anchored node in the place of its aliases, and refuses repeated keys. The library does both in
 * quadratic time, and caps the number of aliases where what matters is how large they make the document.
 */
class Expander {
  readonly #anchors = new Map<string, { node: Yaml.ParsedNode; length: number }>();
  #length = 0;

  expand(node: Yaml.ParsedNode, depth: number): Yaml.ParsedNode {
    if (yaml.isAlias(node)) return this.#resolve(node);
    const before = this.#length;
    this.#length += 2;
    if (yaml.isScalar(node)) this.#length += node.source.length;
    else if (yaml.isMap(node)) this.#expandMap(node, depth + 1);
    else node.items = node.items.map((item) => (yaml.isPair(item) ? item : this.expand(item, depth + 1)));
    if (node.anchor) this.#anchors.set(node.anchor, { node, length: this.#length - before });
    return node;
  }

  #expandMap(map: Yaml.YAMLMap.Parsed, depth: number): void {
    const keys = new Set<string>();
    for (const pair of map.items) {
      const offset = pair.key.range[0];
      pair.key = this.expand(pair.key, depth);
      if (!yaml.isScalar(pair.key)) {
        throw new SyntaxFault(offset, "a key must be text. If this is all one value, put it in quotes");
      }
      const key = String(pair.key.value);
      const merges = typeof pair.key.value === "symbol";
      if (keys.has(key) && !merges) throw repeatedKey(offset, key);
      keys.add(key);
      pair.value &&= this.expand(pair.value, depth);
      if (holdsIds(key, depth)) keepSpelling(pair.value);
    }
  }

  #resolve({ source, range: [offset] }: Yaml.Alias.Parsed): Yaml.ParsedNode {
    const anchor = this.#anchors.get(source);
    if (!anchor) throw new SyntaxFault(offset, `no finished anchor ${quote(source)} comes before this alias`);
    this.#length += anchor.length;
    if (this.#length > LIMITS.planBytes) {
      const limit = `${LIMITS.planBytes / 2 ** 20} MiB`;
      throw new SyntaxFault(offset, `aliases make the document larger than the limit of ${limit}`);
    }
    return anchor.node;
  }
}

function holdsIds(key: string, depth: number): boolean {
  if (key === "task_id") return depth === 1;
  return key === "$from" || (depth === 3 && (key === "node_id" || key === "depends_on"));
}

/** As numbers, the ids `1.10` and `1.1` would be the same, and `007` would be `7`. */
function keepSpelling(node: unknown): void {
  for (const item of yaml.isSeq(node) ? node.items : [node]) {
    if (yaml.isScalar(item) && typeof item.value === "number") item.value = item.source;
  }
}
