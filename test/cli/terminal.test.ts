import { expect, test } from "vitest";
import { agyLab, expectNothingLeft, newLab, until } from "../lab/testing.ts";
import { openTerminal } from "../lab/tmux.ts";

test("a terminal shows text and tools as they come, the time so far, and how to go on", async (context) => {
  const lab = await agyLab(async ({ init, say, tool, until, fs, end }) => {
    init();
    say("Looking.\x1b]2;owned\x07\x1b[2J");
    tool("view_file", { AbsolutePath: "notes\x1b[2J.txt" });
    await until("../go");
    fs.writeFileSync("a.txt", "a\n");
    say("Finished.");
    end();
  });
  const terminal = openTerminal(context, lab);
  terminal.type("errand run task; echo exit=$?");
  await terminal.shows(/errand: run \w{8}.*Looking\..*→ view_file notes.*\d\.\ds thinking/s);
  lab.write("../go", "");
  await terminal.shows(
    /Finished\.\s+✓ completed · .*1 file changed.*A a\.txt {2}\+1 -0.*Continue: errand run -s \w{8} .*exit=0/s,
  );

  expect(terminal.screen().match(/Finished|thinking/g)).toEqual(["Finished"]);
  expect(terminal.tmux("display-message", "-p", "#{pane_title}")).not.toContain("owned");
});

test("colour is for terminals without NO_COLOR", async (context) => {
  const lab = await agyLab();
  const terminal = openTerminal(context, lab);
  const coloured = () => terminal.tmux("capture-pane", "-p", "-e").includes("\x1b[");
  terminal.type("NO_COLOR=1 errand run task; echo exit=$?");
  await terminal.shows(/exit=0/);
  expect(coloured()).toBe(false);

  terminal.type("errand run task; echo again=$?");
  await terminal.shows(/again=0/);
  expect(coloured()).toBe(true);
});

test("approvals are asked on the terminal, and Ctrl-C at one cancels the run", async (context) => {
  const lab = await newLab({ agents: ["claude", "pi"] });
  const terminal = openTerminal(context, lab);
  const steps = `[[write ${lab.path("yes")} the content]] [[shell touch no]] [[shell touch never]]`;
  terminal.type(`errand run --posture supervised --file ${lab.write("../task", steps)}; echo exit=$?`);
  await terminal.shows(/Write:.*yes.*│ the content.*Allow it\?/s);
  terminal.type("y");
  await terminal.shows(/touch no\s+Allow it\?/);
  terminal.type("");
  await terminal.shows(/touch never\s+Allow it\?/);
  terminal.press("C-c");
  await terminal.shows(/cancelled.*first one installed.*exit=130/s);

  expect(lab.sh("ls")).toBe("README.md\nyes\n");
  expect((await lab.json(["show", "last"])).denied).toEqual([{ tool: "Bash", detail: "touch no" }]);
});

test("under edit a command is asked on a terminal, and refused once that terminal is gone", async (context) => {
  const lab = await newLab({ agents: ["pi"] });
  const terminal = openTerminal(context, lab);
  terminal.type(`errand run --file ${lab.write("../task", "[[shell touch yes]] [[shell touch no]] [[say done]]")}`);
  await terminal.shows(/touch yes\s+Allow it\?/);
  terminal.type("yes");
  await terminal.shows(/touch no\s+Allow it\?/);
  terminal.tmux("kill-server");

  expect(await lab.json(["wait", "last"])).toMatchObject({
    outcome: "completed",
    changes: [{ path: "yes" }],
    denied: [{ detail: "touch no" }],
  });
  await expectNothingLeft(lab);
});

test("a headless run waits for `approve`, which needs a terminal, or for `deny`, which does not", async (context) => {
  const lab = await newLab({ agents: ["pi"] });
  const terminal = openTerminal(context, lab);
  const run = await lab.detach(["--posture", "supervised", "[[shell touch yes]] [[shell touch no]] [[say done]]"]);
  await until(lab, run, "waiting");

  expect(await lab.errand(["wait", run, "--timeout", "0.5"])).toMatchObject({
    code: 75,
    stderr: expect.stringContaining(`errand approve ${run} 1`),
  });
  expect(await lab.json(["approve", run], { input: "y\n" })).toMatchObject({ code: 2, error: { code: "no_terminal" } });
  expect(lab.exists("yes")).toBe(false);

  terminal.type(`errand approve ${run}`);
  await terminal.shows(/Approved bash: touch yes/);
  await until(lab, run, "waiting");
  expect(await lab.json(["deny", run, "1"])).toMatchObject({ code: 2, error: { code: "not_found" } });
  expect(await lab.errand(["deny", run])).toMatchObject({ code: 0, stdout: "Denied bash: touch no\n" });
  expect(await lab.json(["wait", run])).toMatchObject({ outcome: "completed", changes: [{ path: "yes" }] });
});

test("a supervised run whose terminal closes goes on waiting", async (context) => {
  const lab = await newLab({ agents: ["pi"] });
  const terminal = openTerminal(context, lab);
  terminal.type(`errand run --posture supervised --file ${lab.write("../task", "[[shell touch a]] [[say done]]")}`);
  await terminal.shows(/Allow it\?/);
  terminal.tmux("kill-server");

  expect(await lab.json(["wait", "last", "--timeout", "1"])).toMatchObject({ outcome: "waiting", denied: [] });
});
