import { Failure, messageOf } from "../core/failure.ts";
import { type Fields, parseJson, text } from "../core/json.ts";
import { loadBundle } from "../system/install.ts";

/** Returns why a value does not fit, or null if it does. */
export type Validator = (value: unknown) => string | null;

export function compileSchema(schema: Fields): Validator {
  const { $schema, ...body } = schema;
  const ajv = loadBundle<typeof import("./validators.ts")>("validators").validatorFor(text($schema) ?? "");
  try {
    const validate = ajv.compile({ ...body, $async: undefined });
    return (value) => (validate(value) ? null : ajv.errorsText(validate.errors, { dataVar: "answer" }));
  } catch (error) {
    throw new Failure("usage", `The schema is not a valid JSON Schema: ${messageOf(error)}`, {
      remedy: "Correct it. It must be whole, with no $ref to another file.",
    });
  }
}

/** The JSON in an answer: all of it, or its one fenced block. */
export function jsonIn(answer: string): unknown {
  const blocks = [...answer.matchAll(/^```\w*\r?\n(.*?)^```/gms)];
  const whole = parseJson(answer);
  return whole === undefined && blocks.length === 1 ? parseJson(blocks[0]?.[1] ?? "") : whole;
}
