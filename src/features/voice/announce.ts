import { loadWholeConfig } from "../../config/config.ts";
import { oneLine } from "../../core/printable.ts";
import { layout } from "../../store/layout.ts";
import { remove, replace } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";
import { hasPlayer, play } from "../media/player.ts";
import { synthesize } from "../media/service/speech.ts";
import { speechEndpoint } from "../media/settings.ts";

const LONGEST_LINE = 200;
const LONGEST_MS = 30_000;
/** Two lines that are closer than this are heard as news of the same work. */
const SAME_NEWS_MS = 10_000;

// One queue for the process, as there is one pair of speakers.
const waiting = new Set<string>();
let speaking: AbortController | undefined;
let lastSpoke = 0;
let holds = 0;

/** With `ttsNotify`, says a short line aloud, after any others. It returns at once, and never throws or prints. */
export function announce(line: string): void {
  waiting.add(oneLine(line, LONGEST_LINE));
  speakNext();
}

/** Like `announce`, for work whose last part may have just been announced. */
export function announceUnlessJustSpoken(line: string): void {
  if (!speaking && waiting.size === 0 && Date.now() - lastSpoke > SAME_NEWS_MS) announce(line);
}

/** Cuts the present line short, and keeps later ones back until `work` ends, so that a microphone does not hear them. */
export async function inSilence<T>(work: () => Promise<T>): Promise<T> {
  holds++;
  speaking?.abort();
  try {
    return await work();
  } finally {
    holds--;
    speakNext();
  }
}

/** Drops every line, now and later. The host calls it as it quits, since a request or a player would keep its process alive. */
export function hush(): void {
  holds = Number.POSITIVE_INFINITY;
  speaking?.abort();
}

function speakNext(): void {
  const [line] = waiting;
  if (line === undefined || speaking || holds > 0) return;
  waiting.delete(line);
  const stop = new AbortController();
  speaking = stop;
  const timer = setTimeout(() => stop.abort(), LONGEST_MS).unref();
  process.once("exit", hush);
  speak(line, stop.signal)
    // Nobody waits for a line, and `errand speak` shows why one cannot be spoken.
    .catch(() => {})
    .finally(() => {
      clearTimeout(timer);
      process.off("exit", hush);
      speaking = undefined;
      speakNext();
    });
}

async function speak(line: string, signal: AbortSignal): Promise<void> {
  // The first request loads a large library, which the caller must not wait for.
  await new Promise(setImmediate);
  const config = loadWholeConfig();
  if (signal.aborted || !config.ttsNotify || !hasPlayer()) return;
  const sound = await synthesize(speechEndpoint(config), line, config.ttsVoice, { signal });
  signal.throwIfAborted();
  const path = layout.temporary(`${newId()}.wav`);
  replace(path, sound);
  const tidy = (): void => remove(path);
  process.once("exit", tidy);
  try {
    await play(path, signal);
    lastSpoke = Date.now();
  } finally {
    process.off("exit", tidy);
    tidy();
  }
}
