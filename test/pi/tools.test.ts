import { join } from "node:path";
import { expect, test } from "vitest";
import { echo, installAgy, obey } from "../lab/agy.ts";
import { candidate, GEMINI_KEY, mp4, paint, png, startGemini, tone, wav } from "../lab/media.ts";
import { calling, openPi } from "../lab/pi.ts";
import { eventually, newLab, until, withoutSandbox } from "../lab/testing.ts";

const image = png(200).toString("base64");

async function piLab(play = echo, agents = []) {
  const lab = await newLab({ agents: ["pi", ...agents] });
  // The stand-in names its conversations after its process id, which is always the same in a sandbox.
  withoutSandbox(lab);
  return Object.assign(lab, installAgy(lab, play, { data: { image } }));
}
const option = ({ args }, flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
const fact = ({ text }, name) => new RegExp(`(?:^| · )${name}: (.*?)(?: · |$)`).exec(text.split("\n").at(-1))[1];

test("pi's model calls all 13 tools, sees their progress and their images, and no key is left anywhere", async () => {
  const lab = await piLab(paint, ["claude"]);
  await startGemini(lab, () => candidate("spoken words"), { keyed: false });
  lab.write(join(lab.home, ".agy-chat/gemini-key"), GEMINI_KEY);
  lab.write("a b.png", png(1));
  lab.write("a.mp4", mp4());
  lab.write("a.wav", wav(tone(1)));
  const pi = openPi(lab);
  const baseImage = '@"a b.png"';
  const pictures = {
    agy_generate: { subject: "fox", style: "ink" },
    agy_edit: { baseImage, change: "sky", keep: "fox", add: "moon", render: "soft" },
    agy_inpaint: { baseImage, target: "hat", replacement: "crown" },
    agy_style_transfer: { baseImage, style: "woodcut" },
    agy_compose: { images: [baseImage, baseImage], instruction: "join" },
    agy_character: { referenceImage: baseImage, name: "Ada", task: "sail" },
    agy: { prompt: "a heron", mode: "image" },
  };
  const words = {
    agy_analyze: [{ filePath: baseImage, question: "?" }, "Here it is."],
    agy_video: [{ filePath: "a.mp4", question: "?" }, "Here it is."],
    agy_transcribe: [{ filePath: "a.wav", language: "en" }, "spoken words"],
    agy_models: [{}, "Nimble 2 (High)"],
    errand: [{ agent: "claude", prompt: "hello", injectContext: false }, "ok\n\nrun: "],
  };
  for (const [name, parameters] of Object.entries(pictures)) {
    const { content, isError, updates } = await pi.call(name, parameters);
    expect([name, isError, content[1], updates[0]]).toMatchObject([
      name,
      false,
      { type: "image", data: image },
      expect.stringMatching(/^agy, run/),
    ]);
  }
  expect(JSON.stringify(lab.model.requests.at(-1).body)).toContain(image);
  for (const [name, [parameters, answer]] of Object.entries(words)) {
    expect(await pi.call(name, parameters)).toMatchObject({
      isError: false,
      text: expect.stringContaining(answer),
      updates: expect.arrayContaining([expect.any(String)]),
    });
  }
  expect((await pi.call("agy_conversation", { action: "id" })).text).toMatch(/^conversation: conversation-\d+$/);
  expect(await pi.call("agy_analyze", { filePath: "gone.png", question: "?" })).toMatchObject({
    isError: true,
    text: expect.stringContaining("gone.png does not exist"),
  });

  const offered = lab.model.requests[0].body.tools
    .map((tool) => tool.function.name)
    .filter((name) => /^(agy|errand)/.test(name));
  expect(offered.sort()).toEqual([...Object.keys(pictures), ...Object.keys(words), "agy_conversation"].sort());
  expect(offered).toHaveLength(13);
  await pi.command("/agy:config");
  await pi.command("/agy:status");
  expect(JSON.stringify(await pi.quit())).not.toContain(GEMINI_KEY);
  expect(lab.sh(`grep -rlF ${GEMINI_KEY} ~ "$ERRAND_HOME"`).trim()).toBe(join(lab.home, ".agy-chat/gemini-key"));
});

test("a result is the answer, and then one line of facts", async () => {
  const lab = await piLab();
  await startGemini(lab, () => candidate("spoken words"));
  lab.write("a.wav", wav(tone(1)));
  lab.configure({ contextInject: false });
  const pi = openPi(lab);

  for (const [name, parameters, answer] of [
    ["agy", { prompt: "hi" }, "heard: hi"],
    ["agy_analyze", { filePath: "a.wav", question: "who?" }, "heard: who?"],
    ["agy_transcribe", { filePath: "a.wav" }, "spoken words"],
  ]) {
    const lines = (await pi.call(name, parameters)).text.split("\n");
    expect(lines).toEqual([answer, "", expect.stringMatching(/^run: \w{8} · outcome: completed · [^{]*$/)]);
  }
});

test("each pi session has one conversation, across restarts, and takes agy-pi's up once", async () => {
  const lab = await piLab();
  lab.configure({ keepWarm: 0 });
  lab.write(join(lab.home, ".agy-chat/conversation_id"), "from-agy-pi\r\n");
  const ask = async (pi, more) => fact(await pi.call("agy", { prompt: "hi", ...more }), "conversation");
  const first = openPi(lab);
  expect([await ask(first), await ask(first)]).toEqual(["from-agy-pi", "from-agy-pi"]);
  const second = await ask(first, { newConversation: true });
  await first.quit();

  const resumed = openPi(lab, { args: ["--continue"] });
  expect(await ask(resumed)).toBe(second);
  expect(await resumed.command("/agy:list")).toBe(`Conversation with agy: ${second}\nEarlier: from-agy-pi`);
  await resumed.command("/agy a question");
  expect(option(lab.turns().at(-1), "--conversation")).toBe(second);
  const seen = ["from-agy-pi", second];
  for (const reset of [
    () => resumed.command("/agy:new"),
    () => resumed.command("/agy:reset"),
    () => resumed.call("agy_conversation", { action: "reset" }),
  ]) {
    await reset();
    seen.push(await ask(resumed));
  }
  expect(fact(await resumed.call("agy_conversation", { action: "list" }), "all")).toBe(JSON.stringify(seen));
  expect(JSON.stringify(lab.model.requests.at(-1).body)).toContain("heard: a question");
  expect(new Set([...seen, await ask(openPi(lab))]).size).toBe(6);
});

test("chat and analyze are read-only, image may not run commands, and yolo lasts one call", async () => {
  const lab = await piLab(paint);
  lab.write("notes.txt", "attached words");
  lab.write("a.png", png(1));
  const pi = openPi(lab);
  const rights = async (parameters) => {
    const result = await pi.call("agy", { prompt: "go", ...parameters });
    expect(result.isError, result.text).toBe(false);
    const { args } = lab.turns().at(-1);
    return [fact(result, "posture"), args.join(" ").includes("command(*)"), args.includes(lab.home)];
  };

  expect(await rights({ yolo: true, addDir: "~" })).toEqual(["autonomous", false, true]);
  expect(await rights({ filePath: "notes.txt" })).toEqual(["readonly", true, false]);
  expect(lab.turns().at(-1).message).toContain("attached words");
  expect(await rights({ mode: "image", yolo: true })).toEqual(["edit", true, false]);
  expect(await rights({ mode: "analyze", filePath: "a.png" })).toEqual(["readonly", true, false]);
  expect(new Set(lab.turns().map((turn) => option(turn, "--conversation") ?? `conversation-${turn.pid}`)).size).toBe(1);
});

test("context goes before the request unless the call or the config says no", async () => {
  const lab = await piLab();
  const pi = openPi(lab);
  const sent = async (more) => {
    await pi.call("agy", { prompt: "the request", ...more });
    return lab.turns().at(-1).message;
  };

  expect(await sent()).toMatch(/<environment_snapshot>.*main.*<session_state>.*tool agy.*\n\nthe request$/s);
  expect(await sent({ injectContext: false })).not.toContain("<environment_snapshot>");
  lab.configure({ contextInject: false });
  expect(await sent()).not.toContain("<environment_snapshot>");
  expect(await sent({ injectContext: true })).toContain("<environment_snapshot>");
});

test("text streams as it comes; an abort stops the run, agyTimeoutMs bounds it, and pi's death leaves it going", async () => {
  const lab = await piLab(({ init, say, hang }) => {
    init();
    say("halfway there");
    return hang();
  });
  const pi = openPi(lab);
  const begin = async () => {
    const from = pi.events.length;
    pi.send({ type: "prompt", message: calling("agy_generate", { subject: "fox" }) });
    await eventually(
      () => pi.events.slice(from).findLast(({ partialResult }) => partialResult)?.partialResult.content[0].text,
    ).toMatch(/\nhalfway there$/);
  };
  await begin();
  pi.send({ type: "abort" });
  await until(lab, "last", "cancelled");
  await eventually(() => pi.events.some(({ type }) => type === "agent_settled")).toBe(true);

  lab.configure({ agyTimeoutMs: 1500 });
  expect(await pi.call("agy", { prompt: "hi" })).toMatchObject({
    isError: true,
    text: expect.stringMatching(/agyTimeoutMs.*outcome: timed_out/s),
  });

  lab.configure({});
  await begin();
  pi.child.kill("SIGKILL");
  await pi.done;
  expect((await lab.json(["wait", "last", "--timeout", "1"])).outcome).toBe("running");
});

test("the errand tool puts approvals to the person, can leave a run going, and fits a long answer", async () => {
  const lab = await piLab(obey, ["claude"]);
  lab.model.scriptFor = (message) =>
    message.endsWith("two commands") ? "[[shell touch yes]] [[shell touch no]] [[say over]]" : message;
  const pi = openPi(lab, { answer: ({ message }) => ({ confirmed: message === "touch yes" }) });
  const supervised = await pi.call("errand", {
    agent: "claude",
    posture: "supervised",
    prompt: "two commands",
    injectContext: false,
  });
  expect([fact(supervised, "outcome"), lab.exists("yes"), lab.exists("no")]).toEqual(["completed", true, false]);

  const going = await pi.call("errand", { agent: "agy", prompt: "sleep 600", wait_seconds: 0 });
  expect(fact(going, "next")).toContain(`errand wait ${fact(going, "run")}`);

  const { text } = await pi.call("errand", { agent: "agy", prompt: "seq -s ' ' 40000" });
  expect(Buffer.byteLength(text)).toBeLessThan(50_000);
  expect(text).toMatch(/^1 2 3 .* 3000 .*left out.* 40000\n\nrun: [^\n]+$/s);
  expect(lab.read(/Read all of it in (\S+)\./.exec(text)[1])).toContain(" 20000 ");
});
