import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Failure } from "../../../core/failure.ts";
import { announceUnlessJustSpoken } from "../../../features/voice/announce.ts";
import type { Draft } from "../../../features/voice/dictation.ts";
import { deferred, within } from "../../../system/timing.ts";
import type { Host } from "../host.ts";

const ACCEPTANCE_MS = 5000;

/** Hands dictated prompts to pi, and follows them. `sendUserMessage` does not say whether pi took one; its events do. */
export class Outbox {
  readonly #pi: Host["pi"];
  #offer: { draft: Draft; isNext: boolean; onTaken(isTaken: true): void } | undefined;
  #isAtWork = false;

  constructor(pi: Host["pi"]) {
    this.#pi = pi;
    pi.on("input", ({ source, streamingBehavior }, context) => {
      if (!this.#offer) return;
      this.#offer.isNext = source === "extension";
      // One that joins the queue of a running turn gets no start of its own.
      if (streamingBehavior) this.#taken(context);
    });
    pi.on("before_agent_start", (_, context) => this.#taken(context));
    pi.on("agent_settled", ({ aborted }, context) => {
      if (this.#isAtWork && !aborted)
        announceUnlessJustSpoken(hasFailed(context) ? "The task failed." : "The task is done.");
      this.#isAtWork = false;
    });
  }

  /** The draft that pi did not take. */
  get unsent(): Draft | undefined {
    return this.#offer?.draft;
  }

  forget(): void {
    this.#offer = undefined;
  }

  async send(draft: Draft): Promise<void> {
    const { promise, resolve } = deferred<true>();
    this.#offer = { draft, isNext: false, onTaken: resolve };
    // A plan that starts with a slash must not run a command.
    this.#pi.sendUserMessage(draft.prompt, { deliverAs: "followUp", expandPromptTemplates: false });
    if (await within(ACCEPTANCE_MS, promise)) return;
    throw new Failure("agent_error", "pi has not taken the dictated prompt.", {
      remedy: "Once it can, /agy:record retry brings the prompt back.",
    });
  }

  #taken({ ui }: ExtensionContext): void {
    if (!this.#offer?.isNext) return;
    const { draft, onTaken } = this.#offer;
    this.#offer = undefined;
    this.#isAtWork = true;
    // Only what went into the prompt leaves the editor.
    const text = ui.getEditorText();
    if (draft.typed && text.includes(draft.typed)) ui.setEditorText(text.replace(draft.typed, "").trimStart());
    onTaken(true);
  }
}

function hasFailed({ sessionManager }: ExtensionContext): boolean {
  const last = sessionManager.getBranch().findLast((entry) => entry.type === "message");
  return last?.message.role === "assistant" && last.message.stopReason === "error";
}
