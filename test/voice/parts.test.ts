import { expect, test } from "vitest";
import { planPrompt } from "../../src/features/voice/plan-prompt.ts";
import { findRecorders } from "../../src/features/voice/recorders.ts";
import { trimmed } from "../../src/features/voice/trim.ts";
import { tone } from "../lab/media.ts";
import { program, voiceLab } from "./booth.ts";

const secondsLeft = (...parts) => {
  const left = trimmed({ samples: Buffer.concat(parts), rate: 16_000, channels: 1 });
  return left && left.samples.length / 32_000;
};

test("trimming drops the silence and the key clicks around speech, and keeps its pauses", () => {
  const [hum, click] = [tone(2, 200), tone(0.02, 30_000)];
  expect(secondsLeft(click, hum, tone(1), hum, tone(1), hum, click)).toBe(4.6);
  expect(secondsLeft(tone(1, 0), tone(1, 300), tone(1, 0))).toBe(1.6);
  expect(secondsLeft(tone(3))).toBe(3);
  expect([secondsLeft(hum, click, hum), secondsLeft(tone(2, 0)), secondsLeft()]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test("a planner gets the newest of a long conversation, and all that was dictated", () => {
  const conversation = Array.from({ length: 50 }, (_, at) => ({ role: "user", text: `${"x".repeat(9000)} end ${at}` }));
  const spoken = "word ".repeat(5000);
  const input = JSON.parse(planPrompt({ conversation, typed: '"}', spoken }).prompt);
  expect(input).toMatchObject({ typed: '"}', spoken });
  expect(input.conversation.map(({ text }) => text.slice(-2))).toEqual(["46", "47", "48", "49"]);
});

test("macOS and Windows name their own devices", async () => {
  const lab = await voiceLab();
  const argv = (system) =>
    Promise.all(findRecorders({ PATH: lab.bin }, system).map(async ({ args }) => (await args())?.join(" ")));
  const listing = (...lines) => program(lab, "ffmpeg", lines.map((line) => `echo '[dshow] ${line}' >&2`).join("\n"));
  listing('"Camera" (video)', '"Mic (USB)" (audio)');
  expect((await argv("darwin"))[1]).toContain("-f avfoundation -i :default");
  expect(await argv("win32")).toEqual([
    expect.stringContaining("-t waveaudio default"),
    expect.stringContaining("-i audio=Mic (USB)"),
  ]);
  listing("DirectShow video devices", '"Camera"', "DirectShow audio devices", '"Old mic"');
  expect((await argv("win32"))[1]).toContain("-i audio=Old mic");
  listing('"Camera" (video)');
  expect((await argv("win32"))[1]).toBeUndefined();
});
