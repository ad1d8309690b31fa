import * as z from "zod/mini";
import type { Failure } from "../core/failure.ts";
import { REQUEST_FIELDS } from "../core/request.ts";
import { validRequest } from "../core/validation.ts";

/** Where an operation looks for `last`, or for a session's name. */
export interface Where {
  /** A folder of the repository. Default: the current folder. */
  cwd?: string;
}

export interface Listing extends Where {
  /** Only those in the repository or folder of `cwd`. */
  here?: boolean;
  /** Hears of each damaged record, which the list leaves out. */
  onDamage?(failure: Failure): void;
}

/** @internal */
export const flag = z.optional(z.boolean());

/** @internal Checks the options of an operation, so that a misspelt `dryRun` is an error and deletes nothing. */
export function validOptions<Shape extends z.core.$ZodShape>(
  shape: Shape,
  options: unknown,
): z.infer<z.ZodMiniObject<Shape, z.core.$strict>> {
  return validRequest(z.strictObject(shape), options);
}

/** @internal */
export const WHERE = { cwd: REQUEST_FIELDS.cwd };

/** @internal */
export const LISTING = {
  ...WHERE,
  here: flag,
  onDamage: callback<Listing["onDamage"]>(),
};

/** @internal An option that is a function. */
export function callback<Type>(): z.ZodMiniOptional<z.ZodMiniType<NonNullable<Type>>> {
  return z.optional(z.custom((value) => typeof value === "function"));
}
