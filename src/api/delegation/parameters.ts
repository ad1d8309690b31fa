import * as z from "zod/mini";
import { type Fields, fields } from "../../core/json.ts";
import { POSTURES } from "../../core/permissions.ts";
import { argument, phrase, validRequest } from "../../core/validation.ts";

// What a model fills in. Every word here costs its context in every turn.

export function described<T extends z.ZodMiniType>(schema: T, description: string): z.ZodMiniOptional<T> {
  return z.optional(schema).check(z.describe(description));
}

export const positive = z.number().check(z.positive());
export const waitSeconds = described(z.number().check(z.nonnegative()), "Default and most: 50");
export { argument, phrase };

export const runParameters = z.strictObject({
  prompt: z.string().check(z.describe("The whole task: the agent sees none of your conversation")),
  agent: described(phrase, "An id from errand_agents"),
  posture: described(
    z.enum(POSTURES),
    "edit (default): edits, no commands. supervised: the user approves each. autonomous: only if the user allowed it",
  ),
  cwd: z.optional(phrase),
  model: z.optional(argument),
  effort: z.optional(argument),
  session: described(phrase, "Continue this session, or start one with this name"),
  worktree: described(z.boolean(), "Work in a private copy, then use errand_diff and errand_apply"),
  checks: described(z.array(phrase), "Names from errand_agents; errand runs them afterwards"),
  timeout_seconds: described(positive, "The run's deadline. Default: 1800"),
  wait_seconds: waitSeconds,
});

export type RunParameters = z.infer<typeof runParameters>;

/** The JSON Schema that a model is shown: types and names, without the limits that it would seldom meet. */
export function jsonSchemaOf(schema: z.ZodMiniType): Fields {
  const omitted = ["$schema", "pattern", "minLength", "minimum", "exclusiveMinimum", "maximum", "additionalProperties"];
  const whole = JSON.stringify(z.toJSONSchema(schema, { io: "input" }));
  return JSON.parse(whole, (key, value) => (omitted.includes(key) ? undefined : value));
}

/** Validates a call's arguments. Some models must fill in every field, and send null or "" for "none". */
export function readArguments<T>(schema: z.ZodMiniType<T>, given: unknown): T {
  const present = Object.entries(fields(given)).filter(
    ([name, value]) => value !== null && (value !== "" || name === "prompt"),
  );
  return validRequest(schema, Object.fromEntries(present));
}
