import type { KnownNames } from "../plans/check.ts";
import { suggest } from "../plans/nearest.ts";
import { parseInput, Problems } from "../plans/problems.ts";
import { quote } from "../plans/wording.ts";
import { convertZodSchema } from "../plans/zod-schema.ts";
import { messageOf } from "../protocol/errors.ts";
import type { Role, RoleInput } from "../protocol/role.ts";
import type { Effect, Listing, Pattern, Tool } from "../protocol/tool.ts";
import { modelTable, type ModelTable, withoutServers } from "./model-table.ts";
import { type EngineOptions, optionsSchema } from "./options.ts";
import { BUILT_IN_ROLES, withRole } from "./roles.ts";
import { sendMessage } from "./send-message.ts";
import { type Redact, type Redaction, redactor } from "../plans/redact.ts";
import type { Embedder } from "./fingerprint.ts";
import { embedderOf } from "./embedder.ts";
import { redactionsOf } from "./redactions.ts";

/** Everything that a plan can name. Only the roles change after it is made. */
export class Registry {
  readonly table: ModelTable;
  /** Tools and patterns, which share one set of names. */
  readonly functions = new Map<string, Pattern>();
  readonly listings: Record<string, Listing> = {};
  readonly redactions: readonly Redaction[];
  readonly redact: Redact;
  readonly embedder: Embedder | undefined;
  readonly #toolNames: string[];
  readonly #patternNames: string[];
  #roles: ReadonlyMap<string, Role> = new Map(BUILT_IN_ROLES.map((role) => [role.name, role]));

  /** Throws an InputError that names `source` if the options are not sound. */
  constructor(options: EngineOptions, source: string) {
    parseInput(optionsSchema, options, source, "the configuration");
    const { tools = [], patterns = [], roles = [], system } = options;
    const problems = new Problems(source);
    const table = modelTable(options, process.env);
    this.table = system?.simulated ? withoutServers(table, () => system.random()) : table;
    this.redactions = redactionsOf(options, table, process.env);
    this.redact = redactor(this.redactions);
    this.embedder = embedderOf(options, process.env);
    for (const tool of [sendMessage, ...tools]) this.#add(tool, tool.effect ?? "once", problems);
    for (const pattern of patterns) this.#add(pattern, "pure", problems);
    this.#toolNames = [...tools, sendMessage].map(({ name }) => name);
    this.#patternNames = patterns.map(({ name }) => name);
    problems.throwIfAny();
    for (const role of roles) this.addRole(role, source);
  }

  get roles(): ReadonlyMap<string, Role> {
    return this.#roles;
  }

  get names(): KnownNames {
    return {
      roles: [...this.#roles.keys()],
      models: Object.keys(this.table.models),
      tools: this.#toolNames,
      patterns: this.#patternNames,
    };
  }

  pattern(name: string): Pattern | undefined {
    return this.#patternNames.includes(name) ? this.functions.get(name) : undefined;
  }

  addRole(input: RoleInput, source: string): void {
    const roles = withRole(this.#roles, input, source);
    const { name, model, tools } = roles.get(input.name) as Role;
    const { names } = this;
    const problems = new Problems(source);
    const need = (kind: string, wanted: string, known: readonly string[]) => {
      if (!known.includes(wanted))
        problems.add(
          `role ${quote(name)} has the unknown ${kind} ${quote(wanted)}. ${suggest(wanted, known)}`,
        );
    };
    need("model", model, names.models);
    for (const tool of tools) need("tool", tool, names.tools);
    problems.throwIfAny();
    this.#roles = roles;
  }

  #add(fn: Pattern & Pick<Tool, "approval">, effect: Effect, problems: Problems): void {
    const { name, description = "", module, input, approval } = fn;
    if (this.functions.has(name) || name === "__proto__")
      return problems.add(`the name ${quote(name)} is taken. Give each tool and pattern its own.`);
    this.functions.set(name, fn);
    try {
      const parameters = input ? convertZodSchema(input).schema : { type: "object", properties: {} };
      this.listings[name] = { name, description, parameters, effect, module, approval };
    } catch (error) {
      problems.add(`the "input" of ${quote(name)} must describe JSON: ${messageOf(error)}.`);
    }
  }
}
