import { join } from "node:path";
import { expect, test } from "vitest";
import { echo, installAgy } from "../lab/agy.ts";
import { expectNothingLeft, newLab } from "../lab/testing.ts";

const signedIn = async (lab) =>
  Object.fromEntries((await lab.json(["doctor"])).agents.map(({ id, signedIn }) => [id, signedIn]));

test("`doctor` says which agents are signed out and how to sign in, without calling a model", async () => {
  const lab = await newLab();
  installAgy(lab);
  // The lab's codex has a provider of its own, whose key codex does not look at.
  expect(await signedIn(lab)).toEqual({ agy: true, claude: true, opencode: null, pi: true, codex: null });

  installAgy(lab, echo, { models: { stderr: "Please sign in to view available models.\n", code: 1 } });
  delete lab.env.ANTHROPIC_API_KEY;
  lab.sh("rm ~/.pi/agent/models.json; sed -i.old /^model_provider/d ~/.codex/config.toml");
  expect(await signedIn(lab)).toEqual({ agy: false, claude: false, opencode: null, pi: false, codex: false });

  lab.write(join(lab.home, ".codex/auth.json"), { OPENAI_API_KEY: "dummy" });
  const { stdout } = await lab.errand(["doctor"]);
  expect(stdout.match(/Not signed in\. Run `\w+/g)).toEqual(
    ["agy", "claude", "pi"].map((agent) => `Not signed in. Run \`${agent}`),
  );
  expect(lab.model.requests).toEqual([]);
  await expectNothingLeft(lab);
});

test("an agent that cannot reach its server is not called signed out", async () => {
  const lab = await newLab({ agents: [] });
  installAgy(lab, echo, { models: { stderr: "dial tcp: network is unreachable\n", code: 1 } });

  expect((await lab.json(["doctor"])).agents[0]).toMatchObject({ id: "agy", signedIn: null, problem: null });
});
