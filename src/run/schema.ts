import { runInNewContext } from "node:vm";
import { Failure, messageOf } from "../core/failure.ts";
import { type Fields, parseJson, text } from "../core/json.ts";
import { errorCode } from "../system/files.ts";
import { loadBundle } from "../system/install.ts";

/** Returns why a value does not fit, or null if it does. */
export type Validator = (value: unknown, limitMs: number) => string | null;

export function compileSchema(schema: Fields): Validator {
  const { $schema, ...body } = schema;
  const ajv = loadBundle<typeof import("./validators.ts")>("validators").validatorFor(text($schema) ?? "");
  try {
    const validate = ajv.compile({ ...body, $async: undefined });
    const mismatch = (value: unknown): string | null =>
      validate(value) ? null : ajv.errorsText(validate.errors, { dataVar: "answer" });
    return (value, limitMs) => within(limitMs, () => mismatch(value));
  } catch (error) {
    throw new Failure("usage", `The schema is not a valid JSON Schema: ${messageOf(error)}`, {
      remedy: "Correct it. It must be whole, with no $ref to another file.",
    });
  }
}

/** A pattern can backtrack for hours on a short text, and only `vm` can interrupt that. */
function within(timeout: number, mismatch: () => string | null): string | null {
  try {
    return runInNewContext("mismatch()", { mismatch }, { timeout });
  } catch (error) {
    if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return "checking it took too long. Simplify the schema's patterns.";
  }
}

/** The JSON in an answer: all of it, or its one fenced block. */
export function jsonIn(answer: string): unknown {
  const blocks = [...answer.matchAll(/^```\w*\r?\n(.*?)^```/gms)];
  const whole = parseJson(answer);
  return whole === undefined && blocks.length === 1 ? parseJson(blocks[0]?.[1] ?? "") : whole;
}
