import type { Problem } from "errand";

type Status = 400 | 401 | 402 | 403 | 404 | 409 | 413 | 429 | 503;

/** The one error that the gateway throws on purpose. Its problem may be shown to whoever caused it. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly status: Status;
  readonly problem: Problem;
  /** As a page shows it. `pageRemedy` stands in for a remedy that speaks of commands or options. */
  readonly pageProblem: Problem;

  constructor(status: Status, problem: Problem, pageRemedy = problem.remedy) {
    super(problem.message);
    this.status = status;
    this.problem = problem;
    this.pageProblem = { ...problem, remedy: pageRemedy };
  }
}

export function wrongUsage(message: string, remedy: string, pageRemedy?: string): Refusal {
  return new Refusal(400, { code: "usage", message, remedy }, pageRemedy);
}

export function notFound(message: string, remedy: string, pageRemedy?: string): Refusal {
  return new Refusal(404, { code: "not_found", message, remedy }, pageRemedy);
}

export function forbidden(message: string, remedy: string): Refusal {
  return new Refusal(403, { code: "forbidden", message, remedy });
}

export function conflict(message: string, remedy: string): Refusal {
  return new Refusal(409, { code: "conflict", message, remedy });
}

/** Any error as an operator is told of it. */
export function problemOf(error: unknown): Problem {
  if (error instanceof Refusal) return error.problem;
  const cause = error instanceof AggregateError ? error.errors[0] : error;
  return {
    code: "internal",
    message: String(cause?.message ?? cause),
    remedy: "Check that the database can be reached, and the data folder written.",
  };
}
