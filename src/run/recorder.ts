import { NETWORK } from "../core/denials.ts";
import type { Happening } from "../core/event.ts";
import { clip, printable } from "../core/printable.ts";
import { Progress } from "../core/progress.ts";
import type { Receipt } from "../core/receipt.ts";
import type { Secrets } from "../core/secrets.ts";
import { replaceAnswer } from "../store/answer.ts";
import { describeEvent, eventLine, logLine } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import { readPieces } from "../system/files.ts";
import { GrowingFile, LARGEST_LOG } from "../system/growing-file.ts";

const LONGEST_TEXT_EVENT = 32_768;
const MOST_HOSTS = 100;

type Stream = "stdout" | "stderr";
type Masker = ReturnType<Secrets["stream"]>;

/** Writes down a run as it happens, with secrets masked, and holds none of its text in memory. */
export class Recorder {
  readonly progress: Progress;
  /** Whether the agent has said anything but white space. */
  spoke = false;
  readonly #run: string;
  readonly #secrets: Secrets;
  readonly #onFlush: () => void;
  readonly #files: Record<"events" | "log" | "answer" | Stream, GrowingFile>;
  readonly #maskers: Record<"text" | Stream, Masker>;
  readonly #refused = new Set<string>();
  #flushing: NodeJS.Immediate | undefined;
  #logEndsLine = true;
  #textEnding = "";
  #messageIsOver = false;
  /** Where the last message starts in the answer file. */
  #closingAt = 0;

  constructor(draft: Receipt, secrets: Secrets, onFlush: () => void) {
    const { run, agent, posture, workspace } = draft;
    this.progress = new Progress(draft);
    this.#run = run;
    this.#secrets = secrets;
    this.#onFlush = onFlush;
    this.#files = {
      events: new GrowingFile(layout.run(run, "events")),
      answer: new GrowingFile(layout.run(run, "answer")),
      log: new GrowingFile(layout.run(run, "log"), LARGEST_LOG),
      stdout: new GrowingFile(layout.run(run, "stdout"), LARGEST_LOG),
      stderr: new GrowingFile(layout.run(run, "stderr"), LARGEST_LOG),
    };
    this.#maskers = { text: secrets.stream(), stdout: secrets.stream(), stderr: secrets.stream() };
    this.#files.log.write(logLine(`run ${run}: ${agent.id}, ${posture.name}, in ${workspace.path}`));
    for (const message of draft.warnings) this.record({ type: "warning", message });
  }

  record(happening: Exclude<Happening, { type: "text" }>): void {
    if (happening.type === "tool" && happening.status === "started") this.endMessage();
    const event = this.#secrets.hideIn(happening);
    if (event.type === "tool") event.detail = clip(event.detail, 2000);
    this.#add(event);
    const line = describeEvent(event);
    if (line === undefined) return;
    this.#files.log.write(this.#logEndsLine ? line : `\n${line}`);
    this.#logEndsLine = true;
  }

  /** Lists a connection that was refused, once for each host. */
  refused(host: string): void {
    if (this.#refused.has(host) || this.#refused.size >= MOST_HOSTS) return;
    this.#refused.add(host);
    this.record({ type: "denied", tool: NETWORK, kind: "other", detail: host });
  }

  text(piece: string): void {
    if (this.#messageIsOver && this.spoke && piece.trim() !== "") {
      this.#emit(this.#textEnding === "\n\n" ? "" : this.#textEnding.endsWith("\n") ? "\n" : "\n\n");
      this.#closingAt = this.#files.answer.size;
    }
    if (piece.trim() !== "") {
      this.#messageIsOver = false;
      this.spoke = true;
    }
    this.#emit(this.#maskers.text.push(piece));
  }

  endMessage(): void {
    this.#emit(this.#maskers.text.flush());
    this.#messageIsOver = true;
  }

  raw(stream: Stream, piece: string): void {
    this.#files[stream].write(this.#maskers[stream].push(piece));
    this.#flushSoon();
  }

  /** Makes all that was said so far readable from the answer file. */
  flush(): void {
    this.endMessage();
    this.#files.answer.flush();
  }

  /** Ends the recording. The answer file then holds all of the run's text. */
  close(): void {
    this.endMessage();
    for (const stream of ["stdout", "stderr"] as const) this.#files[stream].write(this.#maskers[stream].flush());
    clearImmediate(this.#flushing);
    for (const file of Object.values(this.#files)) file.close();
  }

  /** The run's closing message: the one that the agent stated, or else its last. Only after `flush`. */
  *closingMessage(stated: Iterable<string> | undefined): Generator<string> {
    if (!stated) {
      yield* readPieces(layout.run(this.#run, "answer"), this.#closingAt);
      return;
    }
    const masker = this.#secrets.stream();
    for (const piece of stated) yield masker.push(piece);
    yield masker.flush();
  }

  /** Leaves only the closing message in the answer file. The narration before it stays in the logs. */
  keepClosingMessage(stated: Iterable<string> | undefined): void {
    if (stated || this.#closingAt > 0) replaceAnswer(this.#run, this.closingMessage(stated));
  }

  #emit(whole: string): void {
    for (let at = 0; at < whole.length; ) {
      // Never between the halves of a surrogate pair.
      const text = whole.slice(
        at,
        at + LONGEST_TEXT_EVENT + Number((whole.codePointAt(at + LONGEST_TEXT_EVENT - 1) ?? 0) > 0xffff),
      );
      at += text.length;
      this.#add({ type: "text", text });
      this.#files.answer.write(text);
      this.#files.log.write(printable(text));
      this.#textEnding = (this.#textEnding + text.slice(-2)).slice(-2);
      this.#logEndsLine = text.endsWith("\n");
    }
  }

  #add(event: Happening): void {
    this.progress.add(event);
    this.#files.events.write(eventLine(event));
    this.#flushSoon();
  }

  #flushSoon(): void {
    this.#flushing ??= setImmediate(() => {
      this.#flushing = undefined;
      for (const file of Object.values(this.#files)) file.flush();
      this.#onFlush();
    });
  }
}
