import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import {
  type AgyTurn,
  agyPiConversation,
  agyTurnRequest,
  conversationOf,
  markConversationImported,
} from "../../features/agy-pi/turn.ts";
import type { Host } from "./host.ts";
import type { Work } from "./work.ts";

const FRESH_START = "errand-agy-new";

/**
 * A pi session's conversation with agy. It is one of errand's sessions, whose name is made of pi's id and the number
 * of fresh starts in pi's history, so a restart of pi finds it, and a fork gets its own.
 */
export class Conversation {
  readonly #host: Host;
  readonly #context: ExtensionContext;

  constructor(host: Host, context: ExtensionContext) {
    this.#host = host;
    this.#context = context;
  }

  /** agy's own id for it; undefined before the first turn. */
  get id(): string | undefined {
    return this.all().at(-1);
  }

  /** The id of each conversation that this pi session has had, oldest first. The last is the current one. */
  all(): (string | undefined)[] {
    const ids = this.#names().map((name) => conversationOf(name, this.#context.cwd));
    return [...ids.slice(0, -1), ids.at(-1) ?? agyPiConversation()];
  }

  startAfresh(): void {
    markConversationImported();
    this.#host.pi.appendEntry(FRESH_START);
  }

  /** A turn of the conversation that is current now: a parallel call may start another before it is sent. */
  work(turn: AgyTurn): Work {
    const [session, conversation] = [this.#names().at(-1), this.id];
    return {
      request: async (folder) => ({ ...(await agyTurnRequest(turn, folder)), session, conversation }),
      async onStart(handle) {
        if ((await handle.receipt()).outcome !== "not_run") markConversationImported();
      },
    };
  }

  #names(): string[] {
    const { sessionManager } = this.#context;
    const starts = sessionManager
      .getEntries()
      .filter((entry) => entry.type === "custom" && entry.customType === FRESH_START);
    return Array.from({ length: starts.length + 1 }, (_, index) => `pi-${sessionManager.getSessionId()}-${index + 1}`);
  }
}
