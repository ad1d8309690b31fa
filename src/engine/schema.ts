import { Failure, messageOf } from "../core/failure.ts";
import { type Fields, parseJson, text } from "../core/json.ts";

/** Returns why a value does not fit, or null if it does. */
export type Validator = (value: unknown) => string | null;

/** Compiles a JSON Schema: draft 7, 2019-09 or, by default, 2020-12. */
export async function compileSchema(schema: Fields): Promise<Validator> {
  const { $schema, ...body } = schema;
  const dialect = text($schema) ?? "";
  // Formats are annotations unless a schema's dialect says otherwise, and unknown keywords are allowed.
  const options = { strict: false, validateFormats: false, logger: false } as const;
  const ajv = dialect.includes("draft-0")
    ? new (await import("ajv")).Ajv(options)
    : dialect.includes("2019-09")
      ? new (await import("ajv/dist/2019.js")).Ajv2019(options)
      : new (await import("ajv/dist/2020.js")).Ajv2020(options);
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
