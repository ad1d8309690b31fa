import { expect, test } from "vitest";
import { kill } from "../lab/lab.ts";
import { agyLab, eventually, needs, until } from "../lab/testing.ts";
import { agyDesk } from "./desk.ts";

const running = (lab, pattern) => lab.processes().filter(({ command }) => pattern.test(command));

async function openChat(context, options = "--no-worktree") {
  const desk = await agyDesk(context);
  desk.start(`errand chat ${options}`);
  await desk.shows(/agy is ready/);
  return desk;
}

async function converse(desk, line) {
  desk.type(line);
  await desk.shows(/done in [\w-]{36}/);
  return /done in ([\w-]{36})/.exec(desk.screen())[1];
}

test("resizing and Ctrl-C reach the agent, and end nothing", async (context) => {
  const desk = await openChat(context);
  desk.tmux("resize-window", "-x", "123");
  await desk.shows(/columns=123/);
  desk.press("C-c");
  await desk.shows(/interrupted/);
  await converse(desk, "touch after");

  expect(await desk.leave("/quit")).toMatchObject({
    outcome: "completed",
    bound: { deadline: null },
    changes: [{ path: "after" }],
  });
  expect(desk.screen().match(/interrupted/g)).toHaveLength(1);
});

test("Ctrl-Z suspends a chat, and fg brings it back", async (context) => {
  const desk = await openChat(context);
  desk.press("C-z");
  await desk.shows(/Stopped/);
  desk.start("fg");
  await desk.shows(/errand chat/);
  await converse(desk, "touch after");

  expect(await desk.leave("/quit")).toMatchObject({ outcome: "completed", changes: [{ path: "after" }] });
});

test("leaving ends what the agent left running, and spares the jobs of the user's shell", async (context) => {
  const desk = await agyDesk(context);
  desk.start("sleep 601 & errand chat --no-worktree");
  await desk.shows(/agy is ready/);
  await converse(desk, "sleep 602 &");
  expect(running(desk.lab, /^sleep/)).toHaveLength(2);
  await desk.leave("/quit");

  expect(running(desk.lab, /^sleep/)).toMatchObject([{ command: "sleep 601" }]);
});

test("a killed chat is lost, with its changes and conversation, and its recovery spares the shell", async (context) => {
  const desk = await openChat(context);
  const { lab } = desk;
  const conversation = await converse(desk, "touch kept; nohup sleep 603 >/dev/null 2>&1 &");
  await eventually(async () => (await lab.json(["show", "last"])).conversation).toBe(conversation);
  kill(desk.lastCall().parent, "SIGKILL");

  expect(await until(lab, "last", "lost")).toMatchObject({ conversation, changes: [{ path: "kept" }] });
  expect(running(lab, /^sleep|bin\/agy/)).toEqual([]);
  desk.start("errand session resume last");
  await desk.shows(/agy is ready/);
  expect(desk.lastCall().args.join(" ")).toContain(`--conversation ${conversation}`);
});

test("cancel ends a chat from elsewhere, and puts the terminal right", async (context) => {
  const desk = await agyDesk(context);
  const { lab } = desk;
  desk.start("stty -g > ../before; errand chat --no-worktree");
  await desk.shows(/agy is ready/);
  await converse(desk, String.raw`stty -echo; printf '\033[?1049h\033[?25l\033[?1000h'`);
  const modes = () => desk.tmux("display-message", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}");
  expect(modes()).toBe("1 0 1\n");

  expect(await lab.json(["cancel", "last"])).toMatchObject({ outcome: "cancelled" });
  expect(await desk.exit()).toBe(130);
  expect(modes()).toBe("0 1 0\n");
  desk.start("stty -g > ../after");
  await desk.exit();
  expect(lab.read("../after")).toBe(lab.read("../before"));
});

test("closing the terminal leaves a receipt and no process", async (context) => {
  const desk = await openChat(context);
  const conversation = await converse(desk, "touch kept; nohup sleep 604 >/dev/null 2>&1 &");
  desk.tmux("kill-server");

  expect(await desk.lab.json(["wait", "last"])).toMatchObject({
    outcome: "cancelled",
    conversation,
    changes: [{ path: "kept" }],
  });
  await eventually(() => desk.lab.processes()).toEqual([]);
});

test("a session that is open in a chat takes no run and no second chat", async (context) => {
  const desk = await openChat(context);
  const { lab } = desk;
  const { run, session } = await lab.json(["show", "last"]);

  expect(await lab.run(["-s", session, "--posture", "edit", "hi"])).toMatchObject({
    outcome: "not_run",
    error: { message: "The session is open in a chat." },
  });
  desk.tmux(
    "new-session",
    "-d",
    "-s",
    "second",
    `PATH=${lab.env.PATH} errand session resume ${session} --json > ../second`,
  );
  await eventually(() => lab.exists("../second") && lab.read("../second")).toContain(`in use by run ${run}`);
  expect((await lab.json(["show", run])).outcome).toBe("running");
});

test("an agent that fails fails the chat, and --json leaves only the receipt on stdout", async (context) => {
  const desk = await openChat(context, "--no-worktree --json > ../receipt");
  desk.type("/quit 3");

  expect(await desk.exit()).toBe(1);
  expect(JSON.parse(desk.lab.read("../receipt"))).toMatchObject({ outcome: "failed", exit: { code: 3 } });
});

test("DEADLINE_EPOCH stops a chat", async (context) => {
  const desk = await agyDesk(context);
  desk.start("DEADLINE_EPOCH=$(($(date +%s) + 3)) errand chat --no-worktree");

  expect(await desk.exit()).toBe(124);
  expect(running(desk.lab, /bin\/agy/)).toEqual([]);
});

test("agy gets rules that ask, its first prompt as text, and the conversation that it used last", async (context) => {
  const desk = await openChat(context, "--no-worktree -i '/help me'");
  const { args } = desk.lastCall();
  expect(JSON.parse(args[args.indexOf("--settings") + 1]).permissions.ask).toEqual(
    expect.arrayContaining(["write_file(*)", "command(*)"]),
  );
  expect(args.slice(-2)).toEqual(["--prompt-interactive", "[errand] /help me"]);
  const first = await converse(desk, "true");
  desk.type("/new");
  await desk.shows(/done in.*done in/s);
  const { conversation } = await desk.leave("/quit");

  expect(conversation).not.toBe(first);
  expect(desk.screen()).toContain(`done in ${conversation}`);
});

test.for([
  ["a posture that nothing can hold", "-p agy", "unsupported"],
  ["an agent with no interface of its own", "-p plain", "unsupported"],
  ["an agent that is not installed", "-p claude", "not_installed"],
])("%s is not run", async ([, options, code], context) => {
  const desk = await agyDesk(context, { help: { "--settings": null } });
  desk.lab.configure({ agents: { plain: { command: ["cat"] } } });
  desk.start(`errand chat ${options}`);

  expect(await desk.exit()).toBe(127);
  expect(await desk.lab.json(["show", "last"])).toMatchObject({ outcome: "not_run", error: { code }, command: [] });
});

test("without a terminal a chat is wrong usage, and so is a session that does not exist", async () => {
  const lab = await agyLab();

  expect(await lab.json(["chat"])).toMatchObject({ code: 2, error: { code: "no_terminal" } });
  expect(await lab.errand(["session", "resume", "nothing"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('There is no session "nothing"'),
  });
  expect(await lab.json(["runs"])).toEqual([]);
});

test("a chat starts from the dirty tree, in the same subfolder, and leaves the user's files alone", async (context) => {
  const desk = await agyDesk(context);
  const { lab } = desk;
  lab.write("sub/draft", "unsaved work");
  desk.start("cd sub; errand chat");
  await desk.shows(/agy is ready/);
  await converse(desk, "cat draft; touch made");
  expect(desk.screen()).toContain("unsaved work");
  lab.write("mine", "typed meanwhile");

  expect(await desk.leave("/quit")).toMatchObject({
    workspace: { worktree: true },
    changes: [{ path: "sub/made" }],
    warnings: expect.arrayContaining(["Your own tree changed during the run: mine."]),
  });
  expect(lab.exists("sub/made")).toBe(false);
});

test("the OS holds a readonly chat, even with an agent that would write", async (context) => {
  needs(context, "bwrap");
  const desk = await openChat(context, "--no-worktree -m readonly");
  await converse(desk, "touch made");
  expect(desk.screen()).toContain("Read-only file system");
  desk.tmux("resize-window", "-x", "123");
  await desk.shows(/columns=123/);

  expect(await desk.leave("/quit")).toMatchObject({ posture: { enforcedBy: ["agent", "os"] }, changes: [] });
});

test("outside git a chat says how to work in place", async (context) => {
  const desk = await agyDesk(context, { git: false });
  desk.start("errand chat");

  expect(await desk.exit()).toBe(2);
  expect(desk.screen()).toMatch(/needs a git repository.*--no-worktree/s);
});
