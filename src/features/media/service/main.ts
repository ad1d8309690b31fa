import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { problemOf } from "../../../core/failure.ts";
import type { Signal } from "../../../drivers/dialogue.ts";
import { makeFolder } from "../../../system/files.ts";
import { firstMessage } from "../../../system/socket.ts";
import { CALL_VARIABLE, KEY_VARIABLE, type ServiceCall } from "./call.ts";
import type { Watcher } from "./endpoint.ts";
import { askGemini, drawWithGemini } from "./gemini.ts";
import { synthesize, transcribe } from "./speech.ts";

// The agent of the `service` driver: it takes one prompt on stdin, and prints signals.

interface Message {
  text: string;
  /** Where to leave the files that it makes. */
  folder: string;
}

const emit = (signal: Signal): unknown => process.stdout.write(`${JSON.stringify(signal)}\n`);

void firstMessage<Message>(process.stdin).then((message) => message && serve(message));

async function serve({ text, folder }: Message): Promise<void> {
  const stop = new AbortController();
  // Not the default exit, which would leave an upload undeleted.
  process.on("SIGTERM", () => stop.abort());
  const call: ServiceCall = JSON.parse(process.env[CALL_VARIABLE] ?? "");
  Object.assign(call.endpoint, { key: process.env[KEY_VARIABLE] });
  const action = { type: "tool", tool: call.endpoint.backend, kind: "read", status: "started" } as const;
  try {
    const { words, files = [] } = await fulfil(call, text, {
      signal: stop.signal,
      onStep: (detail) => emit({ ...action, id: detail, detail }),
      onPartial: (text) => emit({ type: "text", text }),
      onUsage(usage, model) {
        emit({ type: "agent", model });
        emit({ type: "usage", ...usage });
      },
    });
    makeFolder(folder);
    for (const [index, bytes] of files.entries()) writeFileSync(join(folder, String(index)), bytes);
    if (words) emit({ type: "text", text: words });
  } catch (error) {
    if (!stop.signal.aborted) emit({ type: "trouble", ...problemOf(error) });
  }
  emit({ type: "end" });
  // A retry that was overtaken by a stop would otherwise hold the process.
  process.stdout.write("", () => process.exit());
}

async function fulfil(
  call: ServiceCall,
  prompt: string,
  watcher: Watcher,
): Promise<{ words?: string; files?: Buffer[] }> {
  switch (call.task) {
    case "image": {
      const { text, images } = await drawWithGemini(
        call.endpoint,
        { ...watcher, prompt, files: call.files },
        call.aspectRatio,
      );
      return { words: text, files: images };
    }
    case "analysis":
      return { words: (await askGemini(call.endpoint, { ...watcher, prompt, files: call.files })).text };
    case "transcription":
      return { words: await transcribe(call.endpoint, call.file, call.language, watcher) };
    case "speech":
      return { files: [await synthesize(call.endpoint, prompt, call.voice, watcher)] };
  }
}
