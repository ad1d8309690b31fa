// What passes between a client and the worker that does its coding run. The gateway only carries it.
import * as z from "zod/mini";
import type { Problem } from "./failure.ts";
import type { Receipt } from "./receipt.ts";
import { REQUEST_FIELDS } from "./request.ts";
import { verdictOf } from "./settle.ts";
import { phrase } from "./validation.ts";

/** A run as its client asks for it. It has no word on the model, the hosts or the environment. */
export interface CodingRequest {
  posture: "confined" | "readonly";
  /** The git trees that its session began with, and that it starts from. */
  base: string;
  tip: string;
  /** Its folder, from the top of the tree. */
  cwd: string;
  setup?: string | undefined;
  test?: CodingTest | undefined;
  checks: string[];
  fix?: number | undefined;
  schema?: Record<string, unknown> | undefined;
  maxTokens?: number | undefined;
  attachments: { name: string; base64: string }[];
}

export interface CodingTest {
  command: string;
  cwd: string;
  junit?: string | undefined;
  mayEdit: string[];
  mayFail: string[];
  keepTests: boolean;
}

/** What a coding run brings back. */
export interface CodingResult extends Pick<Receipt, "outcome" | "error" | "answer" | "structured" | "exit" | "proof"> {
  /** The tree that it left, and a git bundle of what is new in that. Null if it changed nothing. */
  change: { tree: string; base64: string } | null;
  /** The ends of the logs of its set-up, checks and proof, by name. */
  logs: Record<string, string>;
}

/** @internal That of a run which got no further than this problem. */
export function resultOfProblem(problem: Problem): CodingResult {
  return { ...verdictOf(problem), answer: "", structured: null, exit: null, proof: null, change: null, logs: {} };
}

/** @internal */
export const treeId = z.string().check(z.regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/));

/** @internal Strict, so that an older worker refuses what it would otherwise leave undone. */
export const codingRequest = z.lazy((): z.ZodMiniType<CodingRequest> => {
  const { fix, schema, maxTokens } = REQUEST_FIELDS;
  const names = z.array(phrase);
  return z.strictObject({
    posture: z.enum(["confined", "readonly"]),
    base: treeId,
    tip: treeId,
    cwd: z.string(),
    setup: z.optional(phrase),
    test: z.optional(
      z.strictObject({
        command: phrase,
        cwd: z.string(),
        junit: z.optional(phrase),
        mayEdit: names,
        mayFail: names,
        keepTests: z.boolean(),
      }),
    ),
    checks: names,
    fix,
    schema,
    maxTokens,
    attachments: z.array(z.strictObject({ name: phrase, base64: z.string() })),
  });
});
