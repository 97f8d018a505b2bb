import type { ZodType } from "zod";
import type { Json } from "../protocol/json.ts";
import { formatPath } from "./wording.ts";

/** Runs a user's zod schema. This imports none of zod, so a worker pays for it only if the user's module does. */
export async function parseWith(
  schema: ZodType,
  value: Json,
): Promise<{ value: unknown } | { problem: string }> {
  const parsed = await schema.safeParseAsync(value);
  if (parsed.success) return { value: parsed.data };
  const faults = parsed.error.issues
    .slice(0, 10)
    .map(({ path, message }) => (path.length > 0 ? `${formatPath(path)}: ${message}` : message));
  return { problem: faults.join("; ") };
}
