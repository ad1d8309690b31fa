import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { installAgy, obey } from "../lab/agy.ts";
import { candidate, GEMINI_KEY, png, startGemini } from "../lab/media.ts";
import { eventually, newLab } from "../lab/testing.ts";

async function plainLab(config) {
  const lab = await newLab({ agents: [], defaultFolders: true });
  installAgy(lab, obey);
  lab.configure({ agent: "agy", posture: "autonomous", ...config });
  return lab;
}

test("without ERRAND_HOME, a keeper serves two runs, whose work is applied and undone", async () => {
  const lab = await plainLab();
  const first = await lab.run(["-w", "-s", "work", "echo one > a.txt; echo home=$ERRAND_HOME"]);
  const second = await lab.run(["-s", "work", "--check", "test -f a.txt", "echo two > b.txt"]);

  expect([first.answer, second.outcome]).toEqual(["home=\n", "completed"]);
  expect([second.log.startsWith(lab.home), existsSync(second.log)]).toEqual([true, true]);
  expect(lab.processes().filter(({ command }) => /^\S*node .* keeper /.test(command))).toHaveLength(1);
  expect(lab.sh("errand apply last > /dev/null; cat a.txt b.txt")).toBe("one\ntwo\n");
  expect(lab.sh("errand undo last > /dev/null; git status --porcelain")).toBe("");
});

test("without ERRAND_HOME, the key in the config serves a media call and the memory", async () => {
  const lab = await plainLab({ geminiApiKey: GEMINI_KEY, memoryTurns: 2, webSearch: "off" });
  await startGemini(lab, () => candidate('["Tabs are preferred."]'), { keyed: false });
  lab.write("a.png", png());

  expect(await lab.json(["analyze", "--via", "gemini", "a.png", "?"])).toMatchObject({ outcome: "completed" });
  for (const prompt of ["echo one", "echo two"]) await lab.run(["--context", prompt]);
  await eventually(async () => (await lab.json(["memory"])).facts).toEqual(["Tabs are preferred."]);
});
