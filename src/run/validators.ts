import { Ajv } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";

// A bundle of its own: ajv is larger than the rest of errand, and only a run with a schema needs it.

/** A validator for the dialect that a `$schema` names: draft 7, 2019-09 or, by default, 2020-12. */
export function validatorFor(dialect: string): Ajv {
  // Formats are annotations, and unknown keywords are allowed, as the specification has it.
  const options = { strict: false, validateFormats: false, logger: false } as const;
  if (dialect.includes("draft-0")) return new Ajv(options);
  return dialect.includes("2019-09") ? new Ajv2019(options) : new Ajv2020(options);
}
