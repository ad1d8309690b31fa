import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Failure, problemOf } from "../../../core/failure.ts";
import { printable } from "../../../core/printable.ts";
import { type Config, mediaSettings } from "../../../features/media/settings.ts";
import {
  type Draft,
  draftOf,
  keptRecordings,
  plannerOf,
  recordSpeech,
  transcribeRecording,
} from "../../../features/voice/dictation.ts";
import { remove } from "../../../system/files.ts";
import { type Host, messagesOf, tell, tellProblem } from "../host.ts";
import { Outbox } from "./outbox.ts";
import { ownPlanner } from "./own-planner.ts";
import { review } from "./review.ts";

const WIDGET = "errand-voice";
const TYPING_PAUSE_MS = 1000;

/** What the steps of one dictation share. */
interface Job {
  context: ExtensionContext;
  config: Config;
  signal: AbortSignal;
}

/** The way from F12 to a prompt, for one of pi's sessions. One dictation is under way at a time. */
export class Dictation {
  readonly #host: Host;
  readonly #outbox: Outbox;
  #cancel: AbortController | undefined;
  /** Set while the microphone is open. */
  #finish: AbortController | undefined;
  #stopWatchingKeys: (() => void) | undefined;
  /** pi's contexts throw once their session has ended. */
  #isClosed = false;

  constructor(host: Host) {
    this.#host = host;
    this.#outbox = new Outbox(host.pi);
  }

  toggle(context: ExtensionContext): void {
    if (this.#finish) this.#finish.abort();
    else this.#begin(context, (job) => this.#dictate(job));
  }

  stop(context: ExtensionContext): void {
    if (this.#finish) this.#finish.abort();
    else tell(context, "Nothing is being recorded.");
  }

  retry(context: ExtensionContext): void {
    this.#begin(context, async (job) => {
      if (this.#outbox.unsent) return this.#outbox.unsent;
      const path = keptRecordings(context.cwd).at(-1);
      if (path) return this.#interpret(job, path, true);
      throw new Failure("not_found", "No recording is kept for this folder.", { remedy: "Press F12 to make one." });
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#cancel?.abort();
  }

  /** It returns at once: pi takes no other command, such as the one to stop, while a handler runs. */
  #begin(context: ExtensionContext, first: (job: Job) => Promise<Draft>): void {
    if (context.mode !== "tui") {
      tell(context, "Dictation needs pi's terminal interface. For a file, use `errand transcribe FILE`.", "error");
    } else if (this.#cancel) {
      tell(context, "The last dictation is still being worked on. Esc cancels it.");
    } else {
      this.#cancel = new AbortController();
      void this.#follow(context, this.#cancel.signal, first);
    }
  }

  async #follow(context: ExtensionContext, signal: AbortSignal, first: (job: Job) => Promise<Draft>): Promise<void> {
    try {
      const { config, notices } = await mediaSettings();
      for (const notice of notices) tell(context, notice);
      const job = { context, config, signal };
      let draft = await first(job);
      while (await this.#wantsAnother(job, draft)) draft = await this.#dictate(job);
    } catch (error) {
      if (this.#isClosed) return;
      if (signal.aborted) tell(context, "Dictation cancelled.");
      else tellProblem(context, error);
    } finally {
      this.#cancel = undefined;
      this.#show(context, undefined);
    }
  }

  async #dictate(job: Job): Promise<Draft> {
    const { context, config, signal } = job;
    this.#outbox.forget();
    this.#finish = new AbortController();
    this.#show(context, "Opening the microphone…");
    const path = await recordSpeech(config, context.cwd, {
      signal,
      finish: this.#finish.signal,
      onSecond: (seconds, limit) =>
        this.#show(context, `● Recording ${clock(seconds)} / ${clock(limit)}`, "F12 stops · "),
      onCutShort: (why) => tell(context, why, "warning"),
    }).finally(() => {
      this.#finish = undefined;
    });
    return this.#interpret(job, path);
  }

  async #interpret({ context, config, signal }: Job, path: string, isRetry = false): Promise<Draft> {
    this.#show(context, "Transcribing…");
    const spoken = await transcribeRecording(config, path, signal).catch((error) => {
      const { code, message, remedy } = problemOf(error);
      if (isRetry && code === "no_speech") {
        // Or it would stand for ever in front of the older ones.
        remove(path);
        throw new Failure(code, message, { remedy: "It has been dropped. Press F12 to record again." });
      }
      throw new Failure(code, message, { remedy: `${remedy}\nIt is kept as ${path}; /agy:record retry tries again.` });
    });
    const planner = plannerOf(config, ownPlanner(context));
    this.#show(context, `Planning with ${planner.name}…`);
    let seen = context.ui.getEditorText();
    const draft = await draftOf(
      config,
      planner,
      { conversation: messagesOf(context), typed: seen.trim(), spoken },
      signal,
    );
    // The overlay would take the keys of someone who is typing, and their Enter would send the plan unread.
    while (seen !== context.ui.getEditorText()) {
      seen = context.ui.getEditorText();
      await sleep(TYPING_PAUSE_MS, undefined, { signal });
    }
    return draft;
  }

  /** Sends a draft or drops it, as the person decides. */
  async #wantsAnother({ context, config, signal }: Job, draft: Draft): Promise<boolean> {
    this.#show(context, undefined);
    if (!config.vocalPlanningMode && "planner" in draft.origin) {
      tell(context, `${draft.origin.planner} wrote this prompt from: ${draft.spoken}`);
      await this.#outbox.send(draft);
      return false;
    }
    const decision = await review(this.#host, context, draft);
    signal.throwIfAborted();
    if (decision === "again") return true;
    if (decision !== "cancel") await this.#outbox.send(decision);
    else {
      this.#outbox.forget();
      tell(context, "Dictation cancelled.");
    }
    return false;
  }

  /** Shows a line above the editor. Esc cancels the dictation for as long as one is shown. */
  #show(context: ExtensionContext, state: string | undefined, keys = ""): void {
    if (this.#isClosed) return;
    const { ui } = context;
    if (state === undefined) {
      ui.setWidget(WIDGET, undefined);
      this.#stopWatchingKeys?.();
      this.#stopWatchingKeys = undefined;
      return;
    }
    ui.setWidget(WIDGET, [`${ui.theme.fg("warning", printable(state))}  ${ui.theme.fg("dim", `${keys}Esc cancels`)}`]);
    this.#stopWatchingKeys ??= ui.onTerminalInput((data) => {
      if (!this.#host.tui.matchesKey(data, "escape") || this.#host.tui.isKeyRelease(data)) return undefined;
      this.#cancel?.abort();
      return { consume: true };
    });
  }
}

function clock(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
