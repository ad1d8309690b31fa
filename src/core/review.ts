import type { Receipt, Review } from "./receipt.ts";
import { verdictOf } from "./settle.ts";

/** Strict enough for every provider's structured output. */
export const REVIEW_SCHEMA = {
  type: "object",
  properties: {
    verdict: { type: "string", enum: ["approve", "request_changes"] },
    summary: { type: "string" },
    findings: {
      type: "array",
      items: {
        type: "object",
        properties: {
          file: { type: "string" },
          line: { type: "integer", description: "In the new file; 0 for the whole file" },
          message: { type: "string" },
        },
        required: ["file", "line", "message"],
        additionalProperties: false,
      },
    },
  },
  required: ["verdict", "summary", "findings"],
  additionalProperties: false,
};

/** What a completed review's answer, which has passed `REVIEW_SCHEMA`, makes of its receipt. */
export function verdictOfReview({ run, tree }: { run: string; tree: string }, answer: unknown): Partial<Receipt> {
  const { verdict, summary, findings } = answer as Pick<Review, "verdict" | "summary" | "findings">;
  const located = findings.map((finding) => ({
    ...finding,
    line: finding.line && finding.line > 0 ? finding.line : null,
  }));
  const review: Review = { of: run, tree, verdict, summary, findings: located, stale: false };
  if (verdict === "approve") return { review };
  const remedy = `Send the findings to the author with \`errand run -s ${run}\`, then review again.`;
  return { review, ...verdictOf({ code: "changes_requested", message: "The review asks for changes.", remedy }) };
}
