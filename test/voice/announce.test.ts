import { readdirSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { geminiError } from "../lab/media.ts";
import { eventually } from "../lab/testing.ts";
import { voiceGemini, voiceLab } from "./booth.ts";

/** A fresh queue in this process, with a lab's settings and player. */
async function speaker() {
  const lab = await voiceLab({ ttsNotify: true });
  const gemini = await voiceGemini(lab);
  for (const [name, value] of Object.entries(lab.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.resetModules();
  return { lab, gemini, ...(await import("../../src/features/voice/announce.ts")) };
}

/** A line's settings are read in the turn of the event loop after it is announced. */
const nextTurn = () => new Promise(setImmediate);

test("lines are spoken one at a time, and the same work is not announced twice", async () => {
  const { lab, announce, announceUnlessJustSpoken } = await speaker();
  announce("One.");
  announce("Two.");
  announceUnlessJustSpoken("Two again.");
  announce("Three.");
  await eventually(lab.played).toEqual(["start One.", "end", "start Two.", "end", "start Three.", "end"]);
});

test("a recording cuts a line short, and the next one waits for its end", async () => {
  const { lab, gemini, announce, inSilence } = await speaker();
  lab.write("../hold", "");
  announce("One.");
  await eventually(lab.played).toEqual(["start One."]);
  await inSilence(async () => {
    announce("Two.");
    await eventually(() => lab.running("afplay")).toEqual([]);
    lab.sh("rm ../hold");
    expect(gemini.asked()).toHaveLength(1);
  });
  await eventually(lab.played).toEqual(["start One.", "start Two.", "end"]);
});

test("a hushed queue ends its player, and leaves no file", async () => {
  const { lab, announce, hush } = await speaker();
  lab.write("../hold", "");
  announce("One.");
  await eventually(lab.played).toEqual(["start One."]);
  hush();
  announce("Two.");
  await eventually(() => [lab.running("afplay"), readdirSync(`${lab.env.ERRAND_HOME}/tmp`)]).toEqual([[], []]);
  expect(lab.played()).toEqual(["start One."]);
});

test("a line is dropped when it is turned off, or has no key, player, valid config or service", async () => {
  const { lab, gemini, announce } = await speaker();
  for (const config of [{ ttsNotify: false }, "not JSON"]) {
    lab.configure(config);
    announce("Dropped.");
    await nextTurn();
    await nextTurn();
  }
  lab.configure({});
  for (const name of ["GEMINI_API_KEY", "PATH"]) {
    vi.stubEnv(name, "");
    announce("Dropped.");
    await nextTurn();
    await nextTurn();
    vi.stubEnv(name, lab.env[name]);
  }
  const { reply } = gemini;
  gemini.reply = (request) =>
    gemini.asked().length === 1 ? geminiError(400, "INVALID_ARGUMENT", "No.") : reply(request);
  announce("Refused.");
  announce("Spoken.");
  await eventually(lab.played).toEqual(["start Spoken.", "end"]);
  expect(gemini.asked()).toHaveLength(2);
});
