import * as z from "zod/mini";
import { described } from "../../core/parameters.ts";
import { POSTURES } from "../../core/permissions.ts";
import { REQUEST_FIELDS } from "../../core/request.ts";
import { phrase } from "../../core/validation.ts";

// What a model fills in. Every word here costs its context in every turn.

export const positive = z.number().check(z.positive());
export const waitSeconds = described(z.number().check(z.nonnegative()), "Default and most: 50");

export const runParameters = z.strictObject({
  prompt: z.string().check(z.describe("The whole task: the agent sees none of your conversation")),
  agent: described(phrase, "An id from errand_agents"),
  posture: described(
    z.enum(POSTURES),
    "edit: edits, and commands that only look. confined: any command, in a sandbox. supervised: the user approves each",
  ),
  cwd: z.optional(phrase),
  model: REQUEST_FIELDS.model,
  effort: REQUEST_FIELDS.effort,
  session: described(phrase, "Continue this session, or start one with this name"),
  worktree: described(z.boolean(), "Work in a private copy, then use errand_diff and errand_apply"),
  checks: described(z.array(phrase), "Names from errand_agents; errand runs them afterwards"),
  fix: described(z.int().check(z.nonnegative()), "Times that a failed proof or check goes back"),
  timeout_seconds: described(positive, "The run's deadline. Default: 1800"),
  wait_seconds: waitSeconds,
});

export type RunParameters = z.infer<typeof runParameters>;
