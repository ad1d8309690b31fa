import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installAgy } from "../lab/agy.ts";
import { GEMINI_KEY, startGemini } from "../lab/media.ts";
import { openPi } from "../lab/pi.ts";
import { eventually, newLab, until } from "../lab/testing.ts";
import { openTerminal } from "../lab/tmux.ts";

const OLD_KEY = "dummy-older-key-9876543210-abcd";

async function piLab(play) {
  const lab = await newLab({ agents: ["pi"] });
  installAgy(lab, play);
  await startGemini(lab, undefined, { keyed: false });
  return lab;
}

/** pi's own interface. `raw()` is every byte that it has drawn. */
async function openScreen(context, lab) {
  const terminal = openTerminal(context, lab);
  terminal.tmux("pipe-pane", `cat >> ${lab.dir}/drawn`);
  terminal.type(`pi -e ${lab.root}`);
  await terminal.shows(/\[Extensions\]/);
  const now = () => terminal.tmux("capture-pane", "-p");
  const write = (text) => terminal.tmux("send-keys", "-l", text);
  return {
    ...terminal,
    now,
    write,
    raw: () => lab.read("../drawn"),
    hides: (pattern) => eventually(now).not.toMatch(pattern),
    /** Pasted, so that no completion is open when Enter comes. */
    async enter(line) {
      write(`\x1b[200~${line}\x1b[201~`);
      await eventually(now).toContain(line);
      terminal.press("Enter");
    },
  };
}

test("/agy:key shows the key masked in the middle of the screen, and takes a typed or pasted one unseen", async (context) => {
  const lab = await piLab();
  const keyFile = lab.write(join(lab.home, ".agy-chat/gemini-key"), `${OLD_KEY}\n`);
  const screen = await openScreen(context, lab);
  await screen.enter("/agy:key");
  await screen.shows(/Current: •{8}abcd/);
  const rows = screen.now().split("\n");
  const top = rows.findIndex((row) => row.includes("╭"));
  expect([top, rows[top].indexOf("╭")]).toEqual([26, 58]);
  screen.write("typo");
  await screen.shows(/New: +•{4}▏/);
  screen.press("Escape");
  await screen.shows(/The key is unchanged/);
  expect(lab.read(keyFile)).toBe(`${OLD_KEY}\n`);

  await screen.enter("/agy:key");
  await screen.shows(/New: +▏/);
  screen.write(`${GEMINI_KEY.slice(0, 12)}X`);
  screen.press("BSpace");
  screen.tmux("set-buffer", "--", `${GEMINI_KEY.slice(12)}\n`, ";", "paste-buffer", "-p");
  await screen.shows(new RegExp(`New: +•{${GEMINI_KEY.length}}▏`));
  screen.press("Enter");
  await screen.shows(/saved: •{8}wxyz/);

  const config = join(lab.env.ERRAND_HOME, "config.json");
  expect([lab.read(keyFile), JSON.parse(lab.read(config)).geminiApiKey]).toEqual([`${GEMINI_KEY}\n`, GEMINI_KEY]);
  for (const file of [keyFile, config]) expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(screen.raw()).toContain("Gemini API key");
  expect(screen.raw()).not.toMatch(/typo|dummy-|0123456789/);
});

test("/agy:status shows the program, the key's state and the last real error, until Enter or Esc", async (context) => {
  const lab = await piLab();
  lab.configure({ geminiApiKey: GEMINI_KEY });
  const lines = [
    "E1225 10:00:00.1 7 run.go:1] agent executor error: no capacity for someone@example.com",
    "E1225 10:00:01.1 7 log.go:3] error getting token source: You are not logged into Antigravity.",
    "I1225 10:00:02.1 7 server.go:2] error count is zero",
  ];
  lab.write(join(lab.home, ".gemini/antigravity-cli/log/cli-20261225_100000.log"), `${lines.join("\n")}\n`);
  const screen = await openScreen(context, lab);
  await screen.enter("/agy:status");
  await screen.shows(
    /bin\/agy, version 1\.5\.10.*own default.*•{8}wxyz, valid.*Transcription +gemini.*Speech +gemini.*no capacity for \[address\]/s,
  );
  screen.press("Enter");
  await screen.hides(/agy status/);

  lab.configure({ geminiApiKey: OLD_KEY });
  await screen.enter("/agy:status");
  await screen.shows(/•{8}abcd, not valid/);
  screen.press("Escape");
  await screen.hides(/agy status/);
});

test("/agy:config completes keys and values, and Esc stops /agy", async (context) => {
  const lab = await piLab(({ init, say, hang }) => {
    init();
    say("pondering");
    return hang();
  });
  const screen = await openScreen(context, lab);
  for (const [typed, offered] of [
    ["/agy:config set webS", /webSearch/],
    [" of", /→ off/],
  ]) {
    screen.write(typed);
    await eventually(screen.now).toMatch(offered);
    screen.press("Tab");
  }
  await screen.shows(/\/agy:config set webSearch off/);
  screen.press("Enter");
  await screen.shows(/webSearch = off/);

  await screen.enter("/agy think hard");
  await screen.shows(/writing: pondering \(Esc stops it\)/);
  screen.press("Escape");
  await until(lab, "last", "cancelled");
  await screen.hides(/Esc stops it/);
  await screen.shows(/was cancelled/);
  expect(screen.now()).not.toContain("Error");
});

test("/agy:config validates, masks, and resets only its own settings", async () => {
  const lab = await piLab();
  lab.configure({ posture: "readonly", contextTokens: 10 });
  const pi = openPi(lab);

  expect(await pi.command('/agy:config set agyDefaultModel "Deep 1.5 (Low)"')).toBe("agyDefaultModel = Deep 1.5 (Low)");
  expect(await pi.command("/agy:config set webSearch sometimes")).toContain("must be one of auto, on, off");
  expect(await pi.command("/agy:config set nope 1")).toContain('has no key "nope"');
  expect(await pi.command("/agy:config set posture autonomous")).toContain("The keys are agyBin");
  expect(await pi.command(`/agy:config set ${GEMINI_KEY}`)).not.toContain(GEMINI_KEY);
  await pi.command(`/agy:config set enne2ApiKey ${OLD_KEY}`);
  expect(await pi.command("/agy:config get enne2apikey")).toBe("enne2ApiKey = ••••••••abcd");
  await pi.command("/agy:config reset");
  expect(JSON.parse(lab.read(join(lab.env.ERRAND_HOME, "config.json")))).toEqual({
    posture: "readonly",
    enne2ApiKey: OLD_KEY,
  });
});

test("without a terminal interface the commands print text", async () => {
  const lab = await piLab();
  lab.configure({ geminiApiKey: GEMINI_KEY });
  const printed = async (line) => (await lab.spawn("pi", ["-e", lab.root, "-p", line]).done).stdout;

  expect(await printed("/agy:status")).toMatch(/^agy: .*version 1.5.10\n.*wxyz, valid/s);
  expect(await printed("/agy:key")).toMatch(/•{8}wxyz.*config set geminiApiKey -/);
  expect(await printed("/agy:config")).toContain("contextTokens = 1500\n");
  expect(await printed("/agy:memory")).toContain("empty");
  expect(await printed("/agy hello")).toBe("heard: hello\n");
});
