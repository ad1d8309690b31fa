import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agyLab } from "./testing.ts";

test("what a lab records of its agents is what errand learns by asking them", async () => {
  const lab = await agyLab(undefined, { agents: ["opencode", "pi"] });
  const folder = join(lab.env.ERRAND_HOME, "probes");
  const names = readdirSync(folder);
  const records = () => names.map((name) => ({ ...JSON.parse(lab.read(join(folder, name))), at: 0 }));
  const recorded = records();
  rmSync(folder, { recursive: true });
  await lab.errand(["doctor"]);

  expect(recorded).toHaveLength(3);
  expect(records()).toEqual(recorded);
});
