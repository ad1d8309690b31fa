import { writeSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { problemOf } from "../../core/failure.ts";
import { printable } from "../../core/printable.ts";

/** What pi gives the extension. Its packages are imported here only as types, since pi supplies its own copies. */
export interface Host {
  pi: ExtensionAPI;
  tui: typeof import("@earendil-works/pi-tui");
}

/** Tells the person something, in any of pi's modes. It never enters pi's history. */
export function tell(context: ExtensionContext, text: string, level: "info" | "warning" | "error" = "info"): void {
  if (context.hasUI) context.ui.notify(printable(text), level);
  // In JSON mode, stdout is pi's own stream of events.
  else writeSync(level === "info" && context.mode === "print" ? 1 : 2, `${printable(text)}\n`);
}

export function tellProblem(context: ExtensionContext, error: unknown): void {
  const { code, message, remedy } = problemOf(error);
  if (code === "cancelled") tell(context, message);
  else tell(context, `${message}\n${remedy}`, "error");
}

/** What has been said in pi's conversation, oldest first, without tool calls and images. */
export function messagesOf({ sessionManager }: ExtensionContext): { role: "user" | "assistant"; text: string }[] {
  return sessionManager.getBranch().flatMap((entry) => {
    if (entry.type !== "message" || (entry.message.role !== "user" && entry.message.role !== "assistant")) return [];
    const { role, content } = entry.message;
    const parts =
      typeof content === "string" ? [content] : content.flatMap((part) => (part.type === "text" ? part.text : []));
    return parts.length > 0 ? { role, text: parts.join("\n") } : [];
  });
}
