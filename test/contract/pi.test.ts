import { join } from "node:path";
import { expect, test } from "vitest";
import { contract } from "../contract.ts";

const open = contract("pi", { model: "mock/other", sentModel: "other" });

test("is found as pi-agent too", async () => {
  const lab = await open();
  lab.sh(`mv ${lab.bin}/pi ${lab.bin}/pi-agent`);

  expect(await lab.run(["[[say hello]]"])).toMatchObject({
    answer: "hello",
    agent: { id: "pi", path: join(lab.bin, "pi-agent") },
  });
});

test("paths that pi itself expands cannot leave the workspace", async () => {
  const lab = await open();
  const paths = ["~/home.txt", `@${lab.outside}`, `file://${lab.outside}`, "../outside.txt", `@@${lab.outside}`];
  const receipt = await lab.run([`${paths.map((path) => `[[write ${path} a]]`).join(" ")} [[say done]]`]);

  expect([join(lab.home, "home.txt"), lab.outside].filter(lab.exists)).toEqual([]);
  expect(receipt.denied).toHaveLength(4);
});

test("an effort that pi would lower for this model is not run", async () => {
  const lab = await open();

  expect(await lab.run(["--effort", "xhigh", "hello"])).toMatchObject({
    outcome: "not_run",
    error: { message: expect.stringContaining('"high"') },
  });
});

test("a model that pi does not know is not run", async () => {
  const lab = await open();

  expect(await lab.run(["--model", "nope", "hello"])).toMatchObject({ outcome: "not_run" });
});
