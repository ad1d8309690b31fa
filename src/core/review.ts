import type { Fields } from "./json.ts";
import type { Receipt, Review } from "./receipt.ts";
import { verdictOf } from "./settle.ts";

/** A `closed` schema forbids extra keys, as some providers demand. An answer is never held to that. */
export function reviewSchema(closed = false): Fields {
  const object = (properties: Fields): Fields => ({
    type: "object",
    properties,
    required: Object.keys(properties),
    ...(closed && { additionalProperties: false }),
  });
  const line = { type: "integer", description: "In the new file; 0 for the whole file" };
  return object({
    verdict: { type: "string", enum: ["approve", "request_changes"] },
    summary: { type: "string" },
    findings: { type: "array", items: object({ file: { type: "string" }, line, message: { type: "string" } }) },
  });
}

/** Whether what is to be reviewed is commits, and not a run. */
export function isRange(reference: string): boolean {
  return reference.includes("..");
}

export function findingsOf({ verdict, summary, findings }: Review): string {
  const lines = findings.map(({ file, line, message }) => `${file}${line === null ? "" : `:${line}`}: ${message}`);
  return [`${verdict}: ${summary}`, ...lines].join("\n");
}

/** What a completed review's answer, which has passed `reviewSchema`, makes of its receipt. */
export function verdictOfReview({ run, tree }: { run: string; tree: string }, answer: unknown): Partial<Receipt> {
  const { verdict, summary, findings } = answer as Pick<Review, "verdict" | "summary" | "findings">;
  const located = findings.map(({ file, line, message }) => ({ file, line: line && line > 0 ? line : null, message }));
  const review: Review = { of: run, tree, verdict, summary, findings: located, stale: false };
  if (verdict === "approve") return { review };
  const remedy = isRange(run)
    ? "Put the findings right, commit, and review again."
    : `Send the findings to the author with \`errand run -s ${run}\`, then review again.`;
  return { review, ...verdictOf({ code: "changes_requested", message: "The review asks for changes.", remedy }) };
}
