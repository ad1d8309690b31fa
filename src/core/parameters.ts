import * as z from "zod/mini";
import { type Fields, fields } from "./json.ts";
import { validRequest } from "./validation.ts";

// What a model fills in costs its context in every turn, so descriptions are short and limits are left out.

export function described<T extends z.ZodMiniType>(schema: T, description: string): z.ZodMiniOptional<T> {
  return z.optional(schema).check(z.describe(description));
}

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
