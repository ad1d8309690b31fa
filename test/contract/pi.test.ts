import { join } from "node:path";
import { expect, test } from "vitest";
import { contract } from "../contract.ts";
import { USAGE } from "../lab/protocols.ts";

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

test("a prompt that an extension takes ends the run, unless the extension sets the model to work", async () => {
  const lab = await open();
  lab.write(
    join(lab.home, ".pi/agent/extensions/taker.js"),
    `export default (pi) => pi.on("input", ({ text, source }) => {
      if (source === "extension") return;
      if (text.endsWith("pass")) pi.sendUserMessage("[[say passed on]]");
      return { action: "handled" };
    });`,
  );

  expect(await lab.run(["--timeout", "1m", "keep"])).toMatchObject({
    error: { code: "empty_answer" },
    warnings: [expect.stringContaining("extensions took the prompt")],
  });
  expect(await lab.run(["pass"])).toMatchObject({ outcome: "completed", answer: "passed on", warnings: [] });
});

test("the tokens of a tool's own model call and of a compaction count, once each", async () => {
  const lab = await open();
  const usage = (input) =>
    JSON.stringify({ input, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: input, cost: { total: 0 } });
  lab.write(join(lab.home, ".pi/agent/settings.json"), {
    defaultProvider: "mock",
    defaultModel: "scripted",
    compaction: { reserveTokens: 999_900, keepRecentTokens: 1 },
  });
  lab.write(
    join(lab.home, ".pi/agent/extensions/spender.js"),
    `export default (pi) => {
      let compacted = false;
      pi.on("tool_result", () => ({ usage: ${usage(3000)} }));
      pi.on("session_before_compact", ({ preparation: { firstKeptEntryId, tokensBefore } }) => {
        if (compacted) return { cancel: true };
        compacted = true;
        return { compaction: { summary: "So far.", firstKeptEntryId, tokensBefore, usage: ${usage(50_000)} } };
      });
    };`,
  );
  const receipt = await lab.run(["--posture", "autonomous", "[[shell true]] [[say done]]"]);

  expect(receipt.usage.input).toBe(53_000 + USAGE.input * lab.model.requests.length);
});

test("a model that pi does not know is not run", async () => {
  const lab = await open();

  expect(await lab.run(["--model", "nope", "hello"])).toMatchObject({ outcome: "not_run" });
});
