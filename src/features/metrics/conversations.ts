import type { Receipt } from "../../core/receipt.ts";
import { readEvents } from "../../store/events.ts";
import { layout } from "../../store/layout.ts";
import { Tail } from "../../system/growing-file.ts";

/** Every conversation of a run, oldest first. In a chat a person can start another, and its receipt names the last. */
export function conversationsOf({ run, conversation }: Receipt): string[] {
  const ids = new Set<string>();
  for (const event of readEvents(new Tail(layout.run(run, "events")), { text: false })) {
    if (event.type === "agent" && event.conversation) ids.add(event.conversation);
  }
  return [...(conversation ? ids.add(conversation) : ids)];
}
