import { expect, test } from "vitest";
import { agyLab, eventually, needs } from "../lab/testing.ts";
import { openTerminal } from "../lab/tmux.ts";

test("commands, options, their values, runs, sessions and settings are offered", async () => {
  const lab = await agyLab();
  const { run } = await lab.run(["-s", "my cart", "task"]);
  const offered = async (...words) =>
    (await lab.errand(["__complete", "--", ...words])).stdout.split("\n").slice(0, -1);

  expect(await offered("sh")).toEqual(["show"]);
  expect(await offered("")).not.toContain("__complete");
  expect(await offered("image", "in")).toEqual(["inpaint"]);
  expect(await offered("run", "--pos")).toEqual(["--posture"]);
  expect(await offered("run", "--model", "--posture", "")).toEqual([]);
  expect(await offered("run", "-w", "--posture", "s")).toEqual(["supervised"]);
  expect(await offered("ask", "")).toEqual(["agy"]);
  expect(await offered("show", "--json", "")).toEqual(["last", run, "my cart"]);
  expect(await offered("run", "-s", "m")).toEqual(["my cart"]);
  expect(await offered("config", "set", "webSearch", "o")).toEqual(["on", "off"]);
});

test.for([
  ["bash --norc", 'eval "$(errand completion bash)"'],
  ["zsh -f", 'autoload -U compinit; compinit -u; eval "$(errand completion zsh)"'],
  ["fish --no-config", "errand completion fish | source"],
])("Tab completes words and files in %s", async ([shell, loading], context) => {
  needs(context, shell.split(" ")[0]);
  const lab = await agyLab();
  lab.write("packet.md", "from a file");
  const terminal = openTerminal(context, lab);
  terminal.type(`exec ${shell}`);
  terminal.type(`${loading}; echo loaded | tr l L`);
  await terminal.shows(/Loaded/);
  for (const [typed, completed] of [
    ["errand run --pos", "--posture"],
    ["ed", "--posture edit"],
    ["--file pac", "packet.md"],
  ]) {
    terminal.tmux("send-keys", "-l", "--", `${typed}\t`);
    await eventually(terminal.screen).toContain(completed);
  }
  terminal.press("Enter");
  await terminal.shows(/heard: from a file/);
});
