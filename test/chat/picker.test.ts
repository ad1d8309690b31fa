import { expect, test } from "vitest";
import { agyLab, eventually } from "../lab/testing.ts";
import { openTerminal } from "../lab/tmux.ts";
import { agyDesk, newDesk } from "./desk.ts";

/** Moves down to an entry of the open menu, and presses Enter. */
async function choose(desk, label) {
  await desk.shows(new RegExp(`^[› ] ${label}`, "m"));
  const cursor = () => /^› (.*)/m.exec(desk.screen())?.[1];
  for (let at = cursor(); !at?.startsWith(label); at = cursor()) {
    desk.press("Down");
    await eventually(cursor).not.toBe(at);
  }
  desk.press("Enter");
}

test("the picker starts a chat, resumes it, and applies its diff", async (context) => {
  const desk = await newDesk(context, { agents: ["pi"] });
  const { lab } = desk;
  desk.start("errand");
  for (const label of ["New chat", "pi", "edit", "In a worktree"]) await choose(desk, label);
  await desk.shows(/scripted/);
  desk.say("[[write new.txt picked]] [[history]]");
  await desk.shows(/turns=1/);
  const { session, conversation, posture } = await desk.leave("/quit");
  expect(posture.name).toBe("edit");
  expect((await lab.errand(["session", "list"])).stdout).toContain("[[write new.txt picked]] [[history]]\n");

  desk.start("errand start");
  for (const label of ["Resume a session", session]) await choose(desk, label);
  await desk.shows(/turns=1/);
  expect(await desk.leave("/quit")).toMatchObject({ session, conversation, posture: { name: "edit" } });

  desk.start("errand");
  for (const label of ["Look at a diff", session]) await choose(desk, label);
  await desk.shows(/\+picked.*Apply the changes to 1 file\?/s);
  await choose(desk, "Not now");
  await desk.shows(/Whose diff/);
  expect(lab.exists("new.txt")).toBe(false);
  for (const label of [session, "Apply"]) await choose(desk, label);
  await desk.shows(/Applied 1 file/);
  expect(lab.read("new.txt")).toBe("picked");
});

test("an agent that is not installed says how to install it, and Esc goes back step by step", async (context) => {
  const desk = await agyDesk(context);
  desk.start("errand");
  for (const label of ["New chat", "claude"]) await choose(desk, label);
  await desk.shows(/agy +installed.*› claude +not installed.*npm install -g @anthropic-ai\/claude-code/s);
  for (const label of ["agy", "readonly"]) await choose(desk, label);
  for (const title of [/Where\?/, /What may agy do\?/, /Which agent\?/, /New chat/]) {
    await desk.shows(title);
    expect(desk.screen().match(/Esc goes back/g)).toHaveLength(1);
    desk.press("Escape");
  }

  expect(await desk.exit()).toBe(0);
  expect(await desk.lab.json(["runs"])).toEqual([]);
});

test("a conflict is shown and the menu goes on, until Ctrl-C leaves it", async (context) => {
  const desk = await newDesk(context, { agents: ["pi"] });
  const { lab } = desk;
  await lab.run(["-w", "-s", "theirs", "[[write README.md theirs]]"]);
  lab.write("README.md", "mine\n");
  desk.start("errand");
  for (const label of ["Look at a diff", "theirs", "Apply"]) await choose(desk, label);
  await desk.shows(/errand: .*README\.md.*Whose diff/s);
  desk.press("C-c");

  expect(await desk.exit()).toBe(130);
  expect(lab.read("README.md")).toBe("mine\n");
});

test("outside git the picker offers only this folder", async (context) => {
  const desk = await agyDesk(context, { git: false });
  desk.start("errand");
  for (const label of ["New chat", "agy", "supervised", "In a worktree"]) await choose(desk, label);
  await desk.shows(/needs a git repository/);
  await choose(desk, "In this folder");
  await desk.shows(/agy is ready/);

  expect(await desk.leave("/quit")).toMatchObject({ outcome: "completed", workspace: { worktree: false } });
});

test.for([[[]], [["start"]]])("without a terminal, errand %j prints its help", async ([args]) => {
  const lab = await agyLab();

  expect(await lab.errand(args)).toEqual(await lab.errand(["--help"]));
});

test("the list of sessions fits a terminal, whatever their names and tasks", async (context) => {
  const lab = await agyLab();
  await lab.run(["-s", `pi-${crypto.randomUUID()}-1`, "Explain the build. ".repeat(9)]);
  await lab.run(["-s", "plain", "説明".repeat(60)]);
  const { tmux, type, shows } = openTerminal(context, lab);

  for (const width of [80, 120]) {
    tmux("resize-window", "-x", `${width}`);
    type(`clear; errand session list; echo "at $((${width}))"`);
    await shows(new RegExp(`^at ${width}`, "m"));
    expect(tmux("capture-pane", "-p")).toMatch(/^SESSION.*TASK\n.* 説明説明.*…\n.* pi-.* Explain the .*…\nat /);
  }
});
