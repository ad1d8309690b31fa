import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { clipsOf, pcmOf, wavOf } from "../../src/features/media/wav.ts";
import { candidate, GEMINI_KEY, geminiError, inline, mp4, png, serve, startGemini, tone, wav } from "../lab/media.ts";
import { eventually, expectNothingLeft, newLab, until } from "../lab/testing.ts";

async function geminiLab(reply) {
  const lab = await newLab({ agents: [] });
  lab.write("a.png", png(1));
  lab.write("a.wav", wav(tone(1)));
  return Object.assign(lab, { gemini: await startGemini(lab, reply) });
}
const ANALYZE = ["analyze", "--via", "gemini", "a.png", "What is it?"];
const stored = (lab, secret) => lab.sh(`grep -rlF ${secret} "$ERRAND_HOME" || true`).trim();

test("Gemini analyses and draws without agy, with the given key and the configured models", async () => {
  const lab = await geminiLab(() => candidate([{ text: "hmm", thought: true }, "A pixel."]));
  const env = { GOOGLE_API_KEY: "another-account", GOOGLE_GENAI_USE_VERTEXAI: "true" };
  expect(await lab.json(ANALYZE, { env })).toMatchObject({
    code: 0,
    answer: "A pixel.",
    agent: { id: "gemini" },
    model: { requested: "gemini-3.8-flash", observed: "gemini-scripted" },
    usage: { input: 30, output: 7 },
  });
  expect(lab.gemini.asked()[0].body.contents).toEqual([
    { role: "user", parts: [inline(png(1), "image/png"), { text: "What is it?" }] },
  ]);

  lab.configure({ geminiImageModel: "painter" });
  lab.gemini.reply = () => candidate(inline(png(9), "image/png"));
  const { stdout } = await lab.errand(["image", "style", "a.png", "ink", "--via", "gemini", "--aspect-ratio", "4:3"]);
  expect([stdout, readFileSync(lab.path("ink.png"))]).toEqual([`${lab.path("ink.png")}\n`, png(9)]);
  expect(lab.gemini.asked()[1]).toMatchObject({
    path: expect.stringContaining("/models/painter:"),
    body: { generationConfig: { imageConfig: { aspectRatio: "4:3" } } },
  });
  expect(stored(lab, GEMINI_KEY)).toBe("");
  await expectNothingLeft(lab);
});

test("without --via, a missing agy is not replaced by Gemini", async () => {
  const lab = await geminiLab();
  expect(await lab.json(["analyze", "a.png", "What?"])).toMatchObject({
    code: 127,
    warnings: [expect.stringContaining("--via gemini")],
  });
  expect(lab.gemini.requests).toEqual([]);
});

test.for([
  [
    "a blocked prompt",
    { promptFeedback: { blockReason: "PROHIBITED_CONTENT" } },
    1,
    "withheld its answer: PROHIBITED_CONTENT",
  ],
  ["a blocked answer", { candidates: [{ finishReason: "SAFETY" }] }, 1, "withheld its answer: SAFETY"],
  ["an empty reply", candidate([]), 1, "held no answer"],
  ["a cut-off answer", candidate("It is", { finishReason: "RECITATION" }), 1, "cut off: RECITATION"],
  ["an unknown model", [404, "NOT_FOUND", "no such model"], 1, "Gemini answered 404: no such model"],
  ["a spent quota", [429, "RESOURCE_EXHAUSTED", "Quota exceeded"], 3, "Quota exceeded"],
  [
    "a refused key that is quoted",
    [403, "PERMISSION_DENIED", `${GEMINI_KEY} is suspended`],
    4,
    "[redacted] is suspended",
  ],
])("%s from Gemini is a failure that says so", async ([, reply, code, words]) => {
  const lab = await geminiLab(() => (Array.isArray(reply) ? geminiError(...reply) : reply));
  expect(await lab.json(ANALYZE)).toMatchObject({ code, error: { message: expect.stringContaining(words) } });
  expect(lab.gemini.asked()).toHaveLength(code === 3 ? 4 : 1);
});

test("429 and 5xx are tried again, words in place of an image fail, and a wrong or missing key exits 4", async () => {
  const failures = [429, 503];
  const lab = await geminiLab(() =>
    failures.length > 0 ? geminiError(failures.pop(), "BUSY", "busy") : candidate("I cannot."),
  );
  expect(await lab.json(ANALYZE)).toMatchObject({ code: 0, answer: "I cannot." });
  expect(await lab.errand(["image", "generate", "fox", "--via", "gemini"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no image. It said: I cannot."),
  });
  for (const GEMINI_API_KEY of ["wrong", ""])
    expect(await lab.json(ANALYZE, { env: { GEMINI_API_KEY } })).toMatchObject({
      code: 4,
      error: { remedy: expect.stringContaining("geminiApiKey") },
    });
});

test("a large file is uploaded, awaited and deleted, also if the run is cancelled", async () => {
  const lab = await geminiLab(() => candidate("A film."));
  lab.write("фильм.mp4", mp4(15 * 2 ** 20));
  const args = ["analyze", "--via", "gemini", "фильм.mp4", "What?"];
  const deletions = () => lab.gemini.requests.filter(({ method }) => method === "DELETE").length;

  expect(await lab.json(args)).toMatchObject({ answer: "A film." });
  const sent = lab.gemini.requests.filter(({ path }) => path === "/resumable").map(({ bytes }) => bytes);
  expect(Buffer.concat(sent).equals(mp4(15 * 2 ** 20))).toBe(true);
  expect(lab.gemini.asked()[0].body.contents[0].parts[0]).toEqual({
    fileData: { fileUri: `${lab.gemini.url}/files/one`, mimeType: "video/mp4" },
  });
  expect(lab.gemini.requests.slice(-3).map(({ method }) => method)).toEqual(["GET", "POST", "DELETE"]);

  lab.gemini.reply = () => new Promise(() => {});
  const { child } = lab.spawn("errand", args);
  await eventually(() => lab.gemini.asked().length).toBe(2);
  expect(lab.processes().filter(({ command }) => command.includes(GEMINI_KEY))).toEqual([]);
  child.kill("SIGINT");
  await until(lab, "last", "cancelled");
  expect(deletions()).toBe(2);
});

test("Gemini transcribes, and silence is no transcript", async () => {
  const lab = await geminiLab(() => candidate("buongiorno\n"));
  expect(await lab.errand(["transcribe", "a.wav", "--language", "it"])).toMatchObject({
    code: 0,
    stdout: "buongiorno\n",
  });
  expect(lab.gemini.asked()[0].body.contents[0].parts).toMatchObject([
    { inlineData: { mimeType: "audio/wav" } },
    { text: expect.stringContaining("language is it") },
  ]);
  expect(await lab.run(["-s", "last", "more"])).toMatchObject({
    code: 2,
    error: { message: expect.stringContaining("cannot be continued") },
  });
  lab.gemini.reply = () => candidate("the first half", { finishReason: "MAX_TOKENS" });
  expect(await lab.json(["transcribe", "a.wav"])).toMatchObject({ code: 1, answer: "the first half" });
  lab.gemini.reply = () => candidate("[no speech]");
  expect(await lab.json(["transcribe", "a.wav"])).toMatchObject({ code: 1, error: { code: "no_speech" } });
});

test("speech is one WAV file, whether Gemini sends that or bare samples, and is played if it is not saved", async () => {
  const lab = await geminiLab(() => candidate(inline(wav(tone(1)), "audio/wav")));
  await lab.errand(["speak", "Hello there", "-o", "whole.wav"]);
  expect(readFileSync(lab.path("whole.wav"))).toEqual(wav(tone(1)));
  expect(lab.gemini.asked()[0].body).toMatchObject({
    contents: [{ parts: [{ text: "Hello there" }] }],
    generationConfig: { responseModalities: ["AUDIO"] },
  });

  lab.gemini.reply = () => candidate(inline(tone(1), "audio/L16;codec=pcm;rate=24000"));
  const player = (script) => chmodSync(lab.write(join(lab.bin, "afplay"), `#!/bin/sh\n${script}\n`), 0o755);
  player('/bin/cp "$1" ~/played');
  const only = { input: "From stdin", env: { PATH: lab.bin } };
  expect(await lab.errand(["speak"], only)).toMatchObject({ code: 0 });
  expect(pcmOf(readFileSync(join(lab.home, "played")))).toEqual({ samples: tone(1), rate: 24_000, channels: 1 });
  player("echo no device >&2; exit 1");
  expect(await lab.errand(["speak"], only)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/from-stdin.wav could not be played: afplay said: no device/),
  });
});

const formOf = ({ bytes, headers }) => new Response(bytes, { headers }).formData();

test("an OpenAI-compatible server gets a long recording in clips, and speaks", async () => {
  const lab = await newLab({ agents: [] });
  lab.write("long.wav", wav(Buffer.concat([tone(25), tone(1, 0), tone(20)])));
  let isBusy = true;
  const server = await serve(async (request) => {
    if (request.path === "/v1/audio/speech") return new Response(wav(tone(1)));
    if (isBusy) {
      isBusy = false;
      return new Response("loading", { status: 503 });
    }
    const form = await formOf(request);
    return { text: ` ${form.get("model")} ${form.get("language")} ${Math.round(form.get("file").size / 32_000)}s` };
  });
  const key = "dummy-speech-key-0123456789";
  lab.configure({ sttBackend: "openai", ttsBackend: "openai" });
  expect(await lab.json(["transcribe", "long.wav"])).toMatchObject({
    code: 2,
    error: { remedy: expect.stringContaining("sttUrl") },
  });
  await lab.errand(["config", "set", "enne2ApiKey", "-"], { input: `${key}\r\n` });
  const env = { AGY_STT_URL: `${server.url}/` };

  expect(await lab.json(["transcribe", "long.wav", "--language", "en"], { env })).toMatchObject({
    answer: "gemma4:E4B en 26s gemma4:E4B en 20s",
  });
  expect(await lab.json(["speak", "Hi", "-o", "hi.wav", "--voice", "v"], { env })).toMatchObject({
    artifacts: [lab.path("hi.wav")],
  });
  expect(server.requests.at(-1)).toMatchObject({
    headers: { authorization: `Bearer ${key}` },
    body: { input: "Hi", voice: "v" },
  });
  expect(stored(lab, key)).toBe(join(lab.env.ERRAND_HOME, "config.json"));
});

test("a server with no transcription route is asked by chat, and its reasoning is dropped", async () => {
  const lab = await newLab({ agents: [] });
  lab.write("a.wav", wav(tone(1)));
  const server = await serve(({ path }) =>
    path === "/api/v1/chat/completions"
      ? { choices: [{ message: { content: "<think>hm</think>\nhello" } }] }
      : new Response("", { status: 404 }),
  );
  lab.configure({ sttBackend: "enne2", sttUrl: `${server.url}/api/v1` });

  expect(await lab.json(["transcribe", "a.wav"])).toMatchObject({ answer: "hello" });
  expect(server.requests[1].body.messages[0].content[0].input_audio).toEqual({
    format: "wav",
    data: wav(tone(1)).toString("base64"),
  });
});

test("clips are short enough and lose no sample, and no bytes make the WAV reader throw", async () => {
  const sound = fc.record({
    samples: fc.uint8Array({ maxLength: 3000, size: "max" }).map(Buffer.from),
    rate: fc.integer({ min: 10, max: 200 }),
    channels: fc.integer({ min: 1, max: 2 }),
  });
  const property = fc.property(sound, fc.nat(60), fc.nat(255), (pcm, at, byte) => {
    const clips = clipsOf(pcm, 3);
    expect(Buffer.concat(clips.map(({ samples }) => samples))).toEqual(pcm.samples);
    for (const { samples } of clips)
      expect(samples.length).toBeLessThanOrEqual(Math.ceil(pcm.rate / 10) * 30 * pcm.channels * 2);
    expect(pcmOf(wavOf(pcm))).toEqual(pcm);
    expect(() => pcmOf(Buffer.from(wavOf(pcm).map((each, index) => (index === at ? byte : each))))).not.toThrow();
  });
  await fc.assert(property, { seed: 5, numRuns: 100 });
});
