import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pcmOf } from "../../src/features/media/wav.ts";
import { kill } from "../lab/lab.ts";
import { serve } from "../lab/media.ts";
import { eventually, needs, newLab } from "../lab/testing.ts";
import { OVERLAY, openPi, voiceGemini } from "./booth.ts";

const WORDS = "please update the documentation and run the tests";

/** A lab with the real sound programs, which can reach no device but the lab's own PulseAudio. */
async function soundLab(context) {
  context.skip(process.platform !== "linux", "needs Linux");
  for (const name of ["pulseaudio", "paplay", "sox", "ffmpeg", "pocketsphinx_continuous"]) needs(context, name);
  const lab = await newLab({ agents: ["pi"] });
  const socket = join(lab.dir, "pulse");
  Object.assign(lab.env, { PULSE_SERVER: `unix:${socket}`, AUDIODRIVER: "pulseaudio", ALSA_CONFIG_PATH: "/dev/null" });
  const clips = [];
  const server = await serve(async ({ bytes, headers }) => {
    const form = await new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData();
    clips.push(Buffer.from(await form.get("file").arrayBuffer()));
    const heard = await lab.spawn("pocketsphinx_continuous", ["-infile", lab.write("../clip.wav", clips.at(-1))]).done;
    return { text: heard.stdout.trim().replace(/\s+/g, " ") };
  });
  lab.configure({ sttBackend: "openai", sttUrl: server.url, ttsNotify: false });
  return { lab, socket, clips };
}

// sox has no such driver, so it fails as it does without a device.
test.for([
  ["sox", {}],
  ["ffmpeg", { AUDIODRIVER: "absent" }],
])("real speech reaches pi's prompt through %s", async ([recorder, variables], context) => {
  const { lab, socket, clips } = await soundLab(context);
  Object.assign(lab.env, variables);
  const modules = [
    "module-null-sink sink_name=room rate=16000 channels=1 norewinds=1",
    `module-native-protocol-unix socket=${socket} auth-anonymous=1`,
  ];
  lab.spawn("pulseaudio", ["-n", "--exit-idle-time=-1", ...modules.map((module) => `--load=${module}`)]);
  await lab.spawn("ffmpeg", ["-f", "lavfi", "-i", `flite=text='${WORDS}':voice=slt`, "../speech.wav"]).done;
  await eventually(() => existsSync(socket)).toBe(true);
  // The scripted model answers "ok" when it has no tools, so this planner hands the transcript back.
  const gemini = await voiceGemini(lab, { plan: ({ spoken }) => spoken });

  const pi = await openPi(context, lab);
  const seconds = () => Number(/Recording 0:(\d\d)/.exec(pi.visible())?.[1]);
  await pi.record();
  await eventually(seconds).toBeGreaterThanOrEqual(2);
  const recorders = () => lab.processes().filter(({ command }) => /^\S*\/(sox|ffmpeg) /.test(command));
  expect(recorders()).toMatchObject([{ command: expect.stringContaining(`/${recorder} `) }]);
  expect((await lab.spawn("paplay", ["../speech.wav"]).done).code).toBe(0);
  await eventually(seconds).toBeGreaterThan(seconds() + 1);
  pi.press("F12");
  await pi.shows(OVERLAY);
  pi.press("Enter");

  await eventually(pi.prompts).toEqual([WORDS]);
  const spoken = pcmOf(readFileSync(lab.path("../speech.wav"))).samples.length;
  expect(clips.map((clip) => pcmOf(clip).samples.length < spoken + 32_000)).toEqual([true]);
  expect(gemini.asked()).toHaveLength(1);

  await pi.record();
  kill(Number(lab.sh(`ps -o ppid= -p ${recorders()[0].pid}`)), "SIGKILL");
  await eventually(recorders).toEqual([]);
});

test("with no sound server, each real recorder's complaint is shown", async (context) => {
  const { lab } = await soundLab(context);
  const pi = await openPi(context, lab);
  pi.press("F12");
  await pi.shows(/No microphone could be opened \(sox: .*ffmpeg\s+\(pulse\):.*ffmpeg\s+\(alsa\):/s);
});
