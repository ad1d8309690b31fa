import * as z from "zod/mini";
import { Failure } from "./failure.ts";
import { hostOf } from "./hosts.ts";

/** Validates plain data. On a mismatch, returns a sentence that names the field and what it must be. */
export function check<T>(schema: z.ZodMiniType<T>, value: unknown): { value: T } | { mismatch: string } {
  const result = z.safeParse(schema, value, { error: describe });
  if (result.success) return { value: result.data };
  const [issue] = result.error.issues;
  return { mismatch: issue?.path.length ? `"${issue.path.join(".")}" ${issue.message}` : `it ${issue?.message}` };
}

export function validRequest<T>(schema: z.ZodMiniType<T>, request: unknown): T {
  const checked = check(schema, request);
  if ("value" in checked) return checked.value;
  throw new Failure("usage", `The request is not valid: ${checked.mismatch}.`, { remedy: "Correct it and ask again." });
}

function describe(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case "invalid_type":
      if (issue.input === undefined && issue.path?.length) return "is missing or empty";
      return `must be ${/^[aeiou]/.test(issue.expected) ? "an" : "a"} ${issue.expected.replace("record", "JSON object")}`;
    case "invalid_value":
      return `must be one of ${issue.values.join(", ")}`;
    case "unrecognized_keys":
      return `has the unknown key ${issue.keys.map((key) => `"${key}"`).join(", ")}`;
    case "too_small":
      return issue.origin === "number"
        ? `must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}`
        : "must not be empty";
    case "invalid_key":
      return issue.issues[0]?.message ?? "is not a valid name";
    default:
      return "is not valid";
  }
}

export const phrase = z.string().check(z.trim(), z.minLength(1));

/** A value that goes on an agent's command line, where a leading dash would make it a flag. */
export const argument = z.string().check(
  z.trim(),
  z.regex(/^[^-\p{C}"%!^&|<>][^\p{C}"%!^&|<>]{0,500}$/u, {
    error: 'must be a name, with no leading dash and none of "%!^&|<>',
  }),
);

export const host = z.string().check(
  z.overwrite((given: string) => hostOf(given) ?? given),
  z.refine((given) => hostOf(given) !== undefined, {
    error: "must be a host such as example.com, *.example.com or localhost:8080",
  }),
);

export const variableName = z
  .string()
  .check(z.trim(), z.regex(/^[A-Za-z_]\w*$/, { error: "must be a variable's name, without its value" }));
