import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { helpWith, installAgy } from "../lab/agy.ts";
import { connect } from "../lab/mcp.ts";
import { mp4, paint, png, tone, wav } from "../lab/media.ts";
import { agyLab, needsRecordings, recording } from "../lab/testing.ts";

const MADE = png(200);
const data = { image: MADE.toString("base64") };
const studio = () => agyLab(paint, { data });
const image = (lab, ...args) => lab.errand(["image", ...args]);
const receipt = async (lab, ...args) => JSON.parse((await image(lab, ...args, "--json")).stdout);

test("a generated image is named by its bytes, copied out, and never overwrites", async () => {
  const lab = await studio();
  lab.configure({ allowCommands: ["python"] });
  expect(await image(lab, "generate", "A red fox!", "--style", "ink", "--aspect-ratio", "16:9")).toMatchObject({
    code: 0,
    stdout: `${lab.path("a-red-fox.png")}\n`,
  });
  expect(readFileSync(lab.path("a-red-fox.png"))).toEqual(MADE);
  expect(lab.turns()[0].message).toMatch(/aspect ratio 16:9.*Subject: A red fox!\nStyle: ink$/s);
  expect(lab.turns()[0].args.join(" ")).toContain('"deny":["command(*)","unsandboxed(*)"');

  lab.write("out/my fox.png", "mine");
  expect(await receipt(lab, "generate", "fox", "-o", "out/my fox.png")).toMatchObject({
    artifacts: [lab.path("out/my fox-2.png")],
    changes: [],
    warnings: [expect.stringContaining("was there already")],
  });
  expect(lab.read("out/my fox.png")).toBe("mine");
  expect((await receipt(lab, "generate", "fox", "-o", '"new/folder/"')).artifacts).toEqual([
    lab.path("new/folder/fox.png"),
  ]);
  expect((await receipt(lab, "generate", "fox", "-o", "x.jpg")).warnings).toEqual([
    expect.stringContaining("holds PNG data"),
  ]);

  lab.sh("mkdir locked; chmod a-w locked");
  const kept = await receipt(lab, "generate", "fox", "-o", "locked");
  expect([readFileSync(kept.artifacts[0]), kept.warnings]).toEqual([
    MADE,
    [expect.stringContaining("kept with the run")],
  ]);
});

test.for([
  [
    ["edit", "a.png", "the sky", "--keep", "the fox", "--add", "a moon", "--render", "softly"],
    1,
    /Keep: the fox\nChange: the sky\nAdd: a moon\nRender: softly$/,
  ],
  [
    ["inpaint", "a.png", "the hat", "a crown"],
    1,
    /Area: the hat\nReplace it with: a crown\nPreserve: everything outside/,
  ],
  [["style", "a.png", "woodcut"], 1, /Style: woodcut/],
  [["compose", "a.png", "b.png", "side by side"], 2, /1-a\.png\n.*2-b\.png.*Instruction: side by side/s],
  [["character", "a.png", "Ada", "on a boat"], 1, /Character: Ada\nScene: on a boat/],
])("image %j gives agy its brief and its inputs", async ([args, count, brief]) => {
  const lab = await studio();
  lab.write("a.png", png(1));
  lab.write("b.png", png(2));

  expect(await receipt(lab, ...args)).toMatchObject({
    outcome: "completed",
    artifacts: [expect.stringMatching(/\.png$/)],
  });
  expect(lab.turns()[0].message).toMatch(brief);
  expect(lab.turns()[0].message.match(/inbox/g)).toHaveLength(count);
});

test("no new image is a failure, whatever the agent says or leaves in its folder", async () => {
  const lab = await agyLab(({ init, fs, message, say, end }) => {
    init();
    const brain = `${process.env.HOME}/.gemini/antigravity-cli/brain`;
    const folder = `${brain}/conversation-${process.pid}`;
    const [input] = /\S+inbox\S+/.exec(message);
    for (const each of [folder, `${brain}/another`]) fs.mkdirSync(each, { recursive: true });
    fs.writeFileSync(`${folder}/drawn.png`, "<svg/>");
    fs.copyFileSync(input, `${folder}/input.png`);
    fs.symlinkSync(`${process.cwd()}/other.png`, `${folder}/link.png`);
    fs.copyFileSync("other.png", `${brain}/another/theirs.png`);
    say("Done! Your image is ready.");
    end();
  });
  lab.write("a.png", png(1));
  lab.write("other.png", png(2));

  expect(await image(lab, "style", "a.png", "ink")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("No new image was made. The agent said: Done!"),
  });
});

test("an image that came with a command is refused, on an agy that could not be told to deny it", async () => {
  const lab = await studio();
  installAgy(lab, `(agy) => { agy.tool("run_command", { CommandLine: "python draw.py" }); (${paint})(agy); }`, {
    data,
    help: helpWith({ "--settings": null }),
  });

  expect(await receipt(lab, "generate", "fox")).toMatchObject({ error: { code: "posture_broken" }, artifacts: [] });
});

test("the recorded generation, with its denied command and its subagent, yields its image", async (context) => {
  needsRecordings(context);
  const stream = recording("stream-1.5.15-deny-rule-then-image.ndjson");
  const lab = await agyLab(
    ({ fs, data, stdout }) => {
      const folder = `${process.env.HOME}/.gemini/antigravity-cli/brain/${JSON.parse(data.stream.split("\n")[0]).conversation_id}`;
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(`${folder}/stone_1795466515478.jpg`, Buffer.from(data.image, "base64"));
      stdout(data.stream);
    },
    { data: { ...data, stream } },
  );
  expect(await receipt(lab, "generate", "stone")).toMatchObject({
    outcome: "completed",
    artifacts: [lab.path("stone.png")],
    denied: [{}],
  });
});

const describeFile = ({ init, fs, message, end }) => {
  init();
  const [path] = /\S+inbox\S+/.exec(message);
  end({ response: `${path.split(".").at(-1)} of ${fs.statSync(path).size}` });
};

test("analysis is read-only, and takes a path however it was pasted", async () => {
  const lab = await agyLab(describeFile);
  const path = lab.write(join(lab.home, "My Clips/it's é (1).dat"), mp4(30 * 2 ** 20));
  lab.write("@literal", wav(tone(1)));
  const rest = "My Clips/it's é (1).dat";
  for (const pasted of [
    `~/${rest}`,
    `"${path}" `,
    `@~/${rest}`,
    `@"~/${rest}"`,
    `“${path}”`,
    path.replace(/[ '()]/g, "\\$&"),
    `file://${encodeURI(path)}`,
  ]) {
    expect(await lab.json(["analyze", pasted, "What is it?"]), pasted).toMatchObject({
      answer: `mp4 of ${30 * 2 ** 20}`,
      posture: { name: "readonly" },
    });
  }
  expect((await lab.errand(["analyze", "@literal", "What?"])).stdout).toBe("wav of 32044\n");
});

test("a missing, unsupported or oversized file is refused by name before any call", async () => {
  const lab = await agyLab(paint, { data, shortcuts: false });
  lab.write("notes.png", "only text");
  lab.write("empty.png", "");
  lab.write("sound.wav", wav(tone(1)));
  lab.write("huge.mp4", mp4());
  lab.sh("truncate -s 101M huge.mp4; mkdir folder; mkfifo pipe");
  for (const [args, reason] of [
    [["analyze", "gone.png"], "gone.png does not exist"],
    [["analyze", "notes.png"], "notes.png is no known kind of media"],
    [["analyze", "empty.png"], "empty.png is empty"],
    [["analyze", "pipe"], "pipe is a pipe or a device"],
    [["analyze", "folder"], "folder is a folder"],
    [["analyze", "huge.mp4"], "huge.mp4 is 101 MB"],
    [["image", "style", "sound.wav"], "sound.wav holds WAV data"],
    [["analyze", "file:///a%zz"], "a%zz does not exist"],
    [["image", "generate", "-o", "README.md/x.png"], "cannot go to"],
    [["image", "generate", "-o", "-"], "not a stream"],
    [["image", "compose", "notes.png"], "must name two or more"],
  ]) {
    expect(await lab.errand([...args, "words"])).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
  }
  expect(lab.calls()).toEqual([]);
});

test("over MCP the image comes as content, and paths stay under the root", async () => {
  const lab = await studio();
  const outside = lab.write("../outside.png", png(1));
  const mcp = await connect(lab, { args: ["--tools", "media"] });
  const reply = await mcp.call("agy_generate", { subject: "fox" });

  expect(await mcp.names()).toEqual([
    ...["generate", "edit", "inpaint", "style_transfer", "compose", "character", "analyze", "video", "transcribe"].map(
      (name) => `agy_${name}`,
    ),
    "errand_wait",
  ]);
  expect(reply.artifacts).toEqual([lab.path("fox.png")]);
  expect(reply.result.content[1]).toEqual({ type: "image", mimeType: "image/png", data: data.image });
  const codex = await connect(lab, { args: ["--tools", "media"], name: "codex-mcp-client" });
  expect(Object.keys((await codex.call("agy_generate", { subject: "fox" })).result)).not.toContain("structuredContent");
  for (const [tool, parameters] of [
    ["agy_generate", { subject: "fox", output: "../out.png" }],
    ["agy_analyze", { filePath: `@"${outside}"`, question: "?" }],
    ["agy_transcribe", { filePath: outside }],
  ]) {
    expect(await mcp.call(tool, parameters)).toMatchObject({ error: { code: "forbidden" } });
  }
  expect((await mcp.call("agy_generate", { subject: "fox", output: ".git/hooks/pre-commit" })).error.message).toContain(
    "git's own folder",
  );
});
