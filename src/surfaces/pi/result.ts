import { type Fields, fields, text } from "../../core/json.ts";
import type { Receipt } from "../../core/receipt.ts";

/**
 * A run's report as pi's tools give it. pi shows the person only the first ten lines, so the answer leads.
 * The facts are always the last line, so nothing in the answer can pass for them.
 */
export function resultText({ answer, error, ...facts }: Fields): string {
  const { code, message, remedy, resetsAt } = fields(error);
  const line = Object.entries({ ...facts, error: code, resetsAt })
    .filter(([, value]) => value !== undefined)
    .map(
      ([name, value]) =>
        `${name}: ${typeof value === "string" && !/[\p{C}·]/u.test(value) ? value : JSON.stringify(value)}`,
    )
    .join(" · ");
  return [error && `${message}\n${remedy}`, text(answer)?.trimEnd(), line].filter(Boolean).join("\n\n");
}

/** Leaves out the facts that say nothing in a talk with agy or a media service. `errand show` has them. */
export function withoutRoutine(facts: Fields, { posture, changes, conversation, error }: Receipt): Fields {
  const { session: _session, workspace: _workspace, usage: _usage, ...rest } = facts;
  return {
    ...rest,
    posture: posture.name,
    conversation: conversation ?? undefined,
    changes: changes?.length === 0 ? undefined : facts.changes,
    log: error ? facts.log : undefined,
  };
}
