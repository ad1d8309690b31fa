import * as z from "zod";
import { wrongUsage } from "./refusal.ts";

/** Validates input from outside. The message names the field, and never repeats its value. */
export function valid<T>(schema: z.ZodType<T>, input: unknown, remedy = "Correct it and try again."): T {
  const result = schema.safeParse(input, { error: issueText });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw wrongUsage(`${fieldLabel(issue?.path ?? [])} ${issue?.message}.`, remedy);
}

/** One line of text that a person typed. */
export const singleLine = (longest: number): z.ZodString =>
  z
    .string()
    .trim()
    .max(longest)
    .regex(/^\P{Cc}*$/u, "must be one line");

/** Words that fit a form's label, a command's option and a field of JSON alike. */
function fieldLabel([field = "request"]: PropertyKey[]): string {
  return `The ${String(field)
    .replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)
    .replace(/\b(url|api)\b/, (word) => word.toUpperCase())}`;
}

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  object: "an object",
  array: "a list",
  email: "an address like name@example.com",
  url: "an address that starts with https:// or http://",
};

/** The rest of a sentence about a field. A schema's own message comes before this, and is written the same way. */
function issueText(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined || issue.input === "") return "is missing";
  const unit = issue.origin === "string" ? " characters" : "";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${KINDS[issue.expected] ?? issue.expected}`;
    case "invalid_format":
      return KINDS[issue.format] ? `must be ${KINDS[issue.format]}` : "is malformed";
    case "invalid_value":
      return `must be ${new Intl.ListFormat("en", { type: "disjunction" }).format(issue.values.map(String))}`;
    case "too_small":
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum.toLocaleString("en")}${unit}`;
    case "too_big":
      return `must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum.toLocaleString("en")}${unit}`;
    case "unrecognized_keys":
      return `has a field that the gateway does not take: ${JSON.stringify(issue.keys[0]?.slice(0, 100))}`;
    default:
      return "is not valid";
  }
}
