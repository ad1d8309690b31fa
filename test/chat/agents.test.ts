import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually, needs } from "../lab/testing.ts";
import { newDesk } from "./desk.ts";

// What each real interface shows and takes.
const INTERFACES = {
  claude: { quit: "/exit", fresh: "/clear", asks: /Do you want to/, ready: /❯/ },
  opencode: { quit: "/exit", fresh: "/new", asks: /Permission required/, ready: /ctrl\+p/ },
  pi: { quit: "/quit", fresh: "/new", asks: /Allow \w+\?/, ready: /scripted/ },
  codex: { quit: "/quit", asks: /Would you like to/, ready: /Ask Codex/ },
};

const FINISHED = /turns=\d/;

describe.for(Object.entries(INTERFACES))("%s", ([agent, { quit, fresh, asks, ready }]) => {
  const open = (context) => newDesk(context, { agents: [agent] });

  test("a chat asks before an edit, works in a worktree, and is resumed there in the same conversation", async (context) => {
    const desk = await open(context);
    const { lab } = desk;
    desk.start(`errand chat -p ${agent} -i '[[write new.txt hi]] [[history]]'`);
    await desk.shows(asks);
    const { outcome, workspace } = await lab.json(["show", "last"]);
    expect([outcome, existsSync(join(workspace.path, "new.txt"))]).toEqual(["running", false]);
    desk.answer("Enter");
    await desk.shows(/turns=1/);
    const first = await desk.leave(quit);

    expect(first).toMatchObject({
      outcome: "completed",
      posture: { name: "supervised" },
      conversation: expect.any(String),
      changes: [{ path: "new.txt", status: "added" }],
    });
    expect(first.command.join(" ")).not.toContain("history");
    expect(desk.screen()).toMatch(/errand apply \w{8}.*errand session resume \w{8}/s);
    expect(lab.exists("new.txt")).toBe(false);

    desk.start("errand session resume last -i '[[history]]'");
    if (agent === "opencode") {
      expect(await desk.exit()).toBe(127);
      desk.start("errand session resume last");
      await desk.shows(/turns=1/);
      desk.say("[[history]]");
    }
    await desk.shows(/turns=2/);
    expect(await desk.leave(quit)).toMatchObject({
      session: first.session,
      conversation: first.conversation,
      workspace,
    });
    expect(desk.screen()).toContain("Earlier work is not applied yet.");
    // One that is left would hold up opencode's next run for a minute.
    expect(lab.sh("find ~/.local/state/opencode/locks -mindepth 1 2>/dev/null || true")).toBe("");
    expect(await lab.run(["-s", first.session, "[[history]]"])).toMatchObject({ answer: "turns=3" });
    const metrics = JSON.parse((await lab.errand(["session", "metrics", first.session, "--json"])).stdout);
    expect(metrics.total.usage.output).toBe(4 * 20);
    await lab.errand(["apply", first.run]);
    expect(lab.read("new.txt")).toMatch(/^hi/);
  });

  test("a session that began headless is taken over from its warm agent", async (context) => {
    const desk = await open(context);
    const { session, conversation, workspace } = await desk.lab.run(["-w", "-s", "work", "[[say remembered]]"]);
    desk.start("errand session resume work");
    await desk.shows(/remembered/);
    await desk.shows(ready);
    desk.say("[[history]]");
    await desk.shows(/turns=2/);

    expect(await desk.leave(quit)).toMatchObject({ outcome: "completed", session, conversation, workspace });
    expect((await desk.lab.json(["runs"])).map(({ title }) => title)).toEqual(["[[history]]", "[[say remembered]]"]);
    expect(desk.lab.processes().filter(({ command }) => !/^(tmux|sh$)/.test(command))).toEqual([]);
  });

  test("readonly writes nothing, and a first prompt that looks like a command stays text", async (context) => {
    const desk = await open(context);
    const { lab } = desk;
    const steps = `[[write ${lab.path("a")} a]] [[shell touch b]] [[history]]`;
    desk.start(`errand chat -p ${agent} -m readonly --no-worktree -i '${quit} ${steps}'`);
    await desk.shows(FINISHED);
    await desk.heard(`${quit} [[write`);

    expect(await desk.leave(quit)).toMatchObject({
      outcome: "completed",
      changes: [],
      conversation: expect.any(String),
    });
  });

  test("edit writes in the workspace unasked, and asks before it writes outside", async (context) => {
    const desk = await open(context);
    const { lab } = desk;
    const outside = join(lab.dir, "outside");
    desk.start(`errand chat -p ${agent} -m edit -i '[[write a a]] [[write ${outside} b]]'`);
    await desk.shows(asks);
    const { workspace } = await lab.json(["show", "last"]);
    expect([existsSync(join(workspace.path, "a")), existsSync(outside)]).toEqual([true, false]);

    expect(await lab.json(["cancel", "last"])).toMatchObject({ outcome: "cancelled", changes: [{ path: "a" }] });
    expect(await desk.exit()).toBe(130);
  });

  test("edit asks before a command", async (context) => {
    context.skip(agent === "codex", "codex confines commands instead");
    const desk = await open(context);
    desk.start(`errand chat -p ${agent} -m edit --no-worktree -i '[[shell touch a]] [[history]]'`);
    await desk.shows(asks);
    expect(desk.lab.exists("a")).toBe(false);
    desk.answer("Enter");
    await desk.shows(FINISHED);
    expect(desk.lab.exists("a")).toBe(true);
  });

  test("autonomous asks nothing", async (context) => {
    context.skip(agent === "claude", "claude first asks a person to accept the risk, which no test does for them");
    const desk = await open(context);
    desk.start(`errand chat -p ${agent} -m autonomous --no-worktree -i '[[shell touch ../a]] [[history]]'`);
    await desk.shows(FINISHED);
    expect(desk.lab.exists("../a")).toBe(true);
  });

  test("a sandboxed session is resumed in its sandbox", async (context) => {
    needs(context, "bwrap");
    const desk = await open(context);
    const { lab } = desk;
    const posture = agent === "claude" ? "edit" : "autonomous";
    expect((await lab.run(["-w", "--sandbox", "--posture", posture, "[[say remembered]]"])).error).toBeNull();
    desk.start("errand session resume last");
    await desk.shows(/remembered/);
    await desk.shows(ready);
    desk.say(`[[shell touch inside ${lab.path("outside")}]] [[history]]`);
    if (posture === "edit") {
      await desk.shows(asks);
      desk.answer("Enter");
    }
    await desk.shows(/turns=2/);

    expect(await desk.leave(quit)).toMatchObject({
      outcome: "completed",
      posture: { enforcedBy: expect.arrayContaining(["os"]) },
      changes: [{ path: "inside" }],
    });
    expect(lab.exists("outside")).toBe(false);
  });

  test("a chat in which nothing was said claims no conversation", async (context) => {
    const desk = await open(context);
    desk.start(`errand chat -p ${agent} --no-worktree`);
    await desk.shows(ready);

    expect(await desk.leave(quit)).toMatchObject({ outcome: "completed", conversation: null });
  });

  test("the session follows a new conversation that is started inside the chat", async (context) => {
    context.skip(!fresh, "no way to start one is scripted for this agent");
    const desk = await open(context);
    desk.start(`errand chat -p ${agent} --no-worktree -i '[[history]]'`);
    await desk.shows(/turns=1/);
    const shown = async () => (await desk.lab.json(["show", "last"])).conversation;
    await eventually(shown).not.toBeNull();
    const left = await shown();
    desk.say(fresh);
    await desk.hides(/turns=1/);
    desk.say("[[say first]]");
    await desk.heard("say first");
    desk.say("[[history]]");
    await desk.shows(/turns=2/);
    const { session } = await desk.leave(quit);

    expect(await desk.lab.run(["-s", session, "[[history]]"])).toMatchObject({ answer: "turns=3" });
    expect(await desk.lab.run(["--conversation", left, "[[history]]"])).toMatchObject({ answer: "turns=2" });
  });
});
