import { test } from "vitest";
import { newLab } from "../lab/testing.ts";
import { bringNpm } from "./shell.ts";
import { followTutorial } from "./tutorial.ts";

test("the tutorial's test fails, passes after apply and fails after undo, with the output that the page shows", async () => {
  const lab = await newLab({ agents: ["claude"], git: false });
  bringNpm(lab);

  await followTutorial(lab);
});
