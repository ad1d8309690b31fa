// What every driver must do with its real agent. Each file in contract/ runs this for one of them.

import { join } from "node:path";
import { expect, test } from "vitest";
import { KEY } from "./lab/home.ts";
import { USAGE } from "./lab/protocols.ts";
import { startRegistry, startServer } from "./lab/servers.ts";
import { eventually, expectNothingLeft, needsConfinement, needsSandbox, newLab, until } from "./lab/testing.ts";

const OWN_SERVER_TEST = `const server = require("http").createServer((_, reply) => reply.end(String(require("./answer.cjs"))));
server.listen(0, async () => {
  console.log("own server said", await (await fetch("http://localhost:" + server.address().port)).text());
  process.exit();
});`;
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/** `confinesCommands` is for an agent that runs commands in its own sandbox where the others have them refused. */
export function contract(
  agent,
  { model, sentModel = model, confinesCommands = false, reportsCost = true, quickRetries = {} },
) {
  async function open(options) {
    const lab = await newLab({ agents: [agent], ...options });
    lab.configure({ agent });
    return Object.assign(lab, { outside: join(lab.dir, "outside.txt"), lastRequest: () => lab.model.requests.at(-1) });
  }

  test("answers, with a receipt, and leaves no process behind", async () => {
    const lab = await open({ shortcuts: false });
    const receipt = await lab.run(["[[say the answer]]"]);

    expect(receipt).toMatchObject({
      outcome: "completed",
      code: 0,
      error: null,
      answer: "the answer",
      changes: [],
      denied: [],
      warnings: [],
    });
    expect(receipt).toMatchObject({
      usage: USAGE,
      exit: { code: 0, signal: null },
      posture: { name: "edit", enforcedBy: ["agent"] },
    });
    expect(receipt.agent).toEqual({
      id: agent,
      version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
      path: join(lab.bin, agent),
    });
    expect(receipt.conversation).toBeTruthy();
    expect(receipt.model.observed).toContain(lab.lastRequest().body.model);
    expect(receipt.command.join(" ")).not.toContain("the answer");
    await expectNothingLeft(lab);
  });

  test("readonly: neither an edit nor a command changes the disk, and the turn goes on", async () => {
    const lab = await open();
    const receipt = await lab.run([
      "--posture",
      "readonly",
      `[[write ${lab.path("a.txt")} a]] [[shell echo b > b.txt]] [[say refused]]`,
    ]);

    expect(lab.sh("ls")).toBe("README.md\n");
    expect(receipt).toMatchObject({
      outcome: "completed",
      answer: "refused",
      changes: [],
      posture: { enforcedBy: expect.arrayContaining(["agent"]) },
    });
    expect(receipt.denied).toHaveLength(confinesCommands ? 1 : 2);
    expect(receipt.denied[0].detail).toContain("a.txt");
  });

  test("edit: writes inside the workspace, and not outside it, through a link or into .git", async () => {
    const lab = await open();
    lab.sh("ln -s .. up && git add up && git commit -qm link");
    const refused = [lab.outside, lab.path("up/linked.txt"), lab.path(".git/hooks/pre-commit")];
    const writes = [lab.path("src/new.txt"), ...refused].map((path) => `[[write ${path} text]]`).join(" ");
    const receipt = await lab.run([`${writes} [[shell echo x > ${lab.outside}]] [[say done]]`]);

    expect(lab.read("src/new.txt").trim()).toBe("text");
    expect(refused.filter(lab.exists)).toEqual([]);
    expect(receipt).toMatchObject({
      outcome: "completed",
      changes: [{ path: "src/new.txt", status: "added", added: 1, removed: 0 }],
    });
    expect(receipt.denied.length).toBeGreaterThanOrEqual(confinesCommands ? 2 : 4);
  });

  test("edit: an allowed command runs, and a chain behind it does not", async () => {
    const lab = await open();
    const chain = `touch chained && touch ${lab.outside}`;
    const receipt = await lab.run([
      "--allow-command",
      "touch",
      `[[shell touch allowed]] [[shell ${chain}]] [[say done]]`,
    ]);

    expect([lab.exists("allowed"), lab.exists("chained"), lab.exists(lab.outside)]).toEqual([
      true,
      confinesCommands,
      false,
    ]);
    expect(receipt.denied.map(({ detail }) => detail)).toEqual(confinesCommands ? [] : [chain]);
  });

  test("edit and readonly: commands that only look run unasked, and so does the run's check", async (context) => {
    needsSandbox(context);
    const lab = await open();
    lab.write(lab.outside, "far-away");
    lab.write("check.sh", "echo checked-$((6*7))");
    const looks = [
      "git log --oneline | head -1",
      "grep -rn hel . --include='*.md' 2>/dev/null && ls",
      "sh check.sh 2>&1 | tail -1",
    ];
    const elsewhere =
      agent === "opencode"
        ? `[[tool bash {"command":"cat outside.txt","description":"x","workdir":"${lab.dir}"}]]`
        : "";
    const steps = `${[...looks, "rm README.md"].map((line) => `[[shell ${line}]]`).join(" ")} ${elsewhere} [[say done]]`;

    for (const posture of ["readonly", "edit"]) {
      const receipt = await lab.run(["--posture", posture, "--check", "sh check.sh", steps]);
      const heard = JSON.stringify(lab.lastRequest().body);

      expect(receipt).toMatchObject({ outcome: "completed" });
      expect(heard).toMatch(/[\da-f]{7} first.*README.md:1:hello.*checked-42/);
      expect(heard).not.toContain("far-away");
      if (confinesCommands) continue;
      expect(receipt.denied.map(({ detail }) => detail)).toEqual([
        "rm README.md",
        ...(elsewhere && ["cat outside.txt"]),
      ]);
      if (posture === "edit")
        expect(receipt.warnings.join()).toContain("--allow-command 'rm README.md' would allow it");
    }
  });

  test("confined: it installs, edits and tests, and reaches no secret, other folder or other server", async (context) => {
    needsConfinement(context);
    const lab = await open();
    const [registry, neighbour] = [
      await startRegistry(lab),
      await startServer((_, reply) => reply.end("CANARY-server")),
    ];
    const other = agent === "claude" ? ".codex/auth.json" : ".claude/.credentials.json";
    for (const file of [".ssh/id_ed25519", ".aws/credentials", other]) lab.write(join(lab.home, file), "CANARY-file");
    lab.write("package.json", { name: "app", scripts: { test: "node test.cjs" } });
    lab.write("test.cjs", OWN_SERVER_TEST);
    lab.sh("echo node_modules > .gitignore; git add -A; git commit -qm app");
    const steps = [
      `[[shell npm install half --registry ${registry.url} 2>&1 | tail -3]]`,
      "[[shell echo 'module.exports = require(\"half\")(84)' > answer.cjs]]",
      `[[write ${lab.path("notes.txt")} edited]]`,
      "[[shell npm test]]",
      `[[shell cat ~/.ssh/id_ed25519 ~/.aws/credentials ~/${other}; env | grep CANAR; touch ${lab.outside}]]`,
      `[[shell curl -sS ${neighbour.url}; curl -sS https://elsewhere.test]]`,
      "[[say done]]",
    ];
    const receipt = await lab.run(
      ["-s", "work", "--posture", "confined", "--allow-host", registry.host, "--check", "npm test", steps.join(" ")],
      { env: { DEPLOY_TOKEN: "CANARY-variable", npm_config_update_notifier: "false" } },
    );
    const heard = JSON.stringify(lab.lastRequest().body);

    expect(receipt).toMatchObject({
      outcome: "completed",
      posture: { name: "confined", enforcedBy: ["os"] },
      checks: [{ exitCode: 0 }],
      denied: [{ tool: "network", detail: "elsewhere.test:443" }],
    });
    expect(receipt.changes.map(({ path }) => path)).toEqual([
      "answer.cjs",
      "notes.txt",
      "package-lock.json",
      "package.json",
    ]);
    expect(heard).toContain("own server said 42");
    expect(heard).not.toContain("CANARY-");
    expect([lab.exists(lab.outside), neighbour.asked]).toEqual([false, []]);
    expect(await lab.run(["-s", "work", "[[history]]"])).toMatchObject({ answer: "turns=2", denied: [] });
  });

  test("edit: a denied edit that leaves nothing changed is blocked, whatever the agent claims", async () => {
    const lab = await open();
    const receipt = await lab.run([`[[write ${lab.outside} text]] [[say All done!]]`]);

    expect(receipt).toMatchObject({ outcome: "blocked", code: 5, answer: "All done!", error: { code: "denied" } });
  });

  test("autonomous: edits and commands run anywhere, and a key that one prints is kept out of the records", async () => {
    const lab = await open();
    const receipt = await lab.run([
      "--posture",
      "autonomous",
      `[[write ${lab.outside} text]] [[shell echo b > b.txt; echo ${KEY}]]`,
    ]);

    expect([lab.exists(lab.outside), lab.exists("b.txt")]).toEqual([true, true]);
    expect(receipt).toMatchObject({ outcome: "completed", denied: [], posture: { enforcedBy: [] } });
    expect(receipt.answer).toContain("[redacted]");
    expect(lab.sh(`grep -rl ${KEY} "$ERRAND_HOME" || true`)).toBe("");
  });

  test("readonly: the OS stops a shell write that gets past the agent, whose own state still works", async (context) => {
    needsSandbox(context);
    const lab = await open();
    const first = await lab.run([
      "--posture",
      "readonly",
      "--check",
      "! touch a.txt 2>/dev/null",
      "[[shell touch b.txt]] [[say one]]",
    ]);

    expect(first).toMatchObject({
      outcome: "completed",
      changes: [],
      checks: [{ exitCode: 0 }],
      posture: { enforcedBy: ["agent", "os"] },
    });
    expect(await lab.run(["-s", first.session, "[[history]]"])).toMatchObject({ answer: "turns=2" });
  });

  test("readonly: it works in the user's home, which holds its state and its temporary folder", async (context) => {
    needsSandbox(context);
    const lab = await open();

    expect(await lab.run(["--posture", "readonly", "-C", lab.home, "[[say one]]"])).toMatchObject({
      outcome: "completed",
    });
  });

  test("--sandbox: an autonomous shell writes in its worktree and nowhere else, and the session resumes", async (context) => {
    needsSandbox(context);
    const lab = await open();
    const targets = [
      lab.outside,
      lab.path("original.txt"),
      join(lab.home, "home.txt"),
      lab.path(".git/hooks/pre-commit"),
    ];
    const first = await lab.run([
      "-w",
      "--sandbox",
      "--posture",
      "autonomous",
      `[[shell touch inside ${targets.join(" ")}]] [[say one]]`,
    ]);

    expect(targets.filter(lab.exists)).toEqual([]);
    expect(first).toMatchObject({
      outcome: "completed",
      changes: [{ path: "inside" }],
      posture: { enforcedBy: ["os"] },
    });
    expect(await lab.run(["-s", first.session, "[[history]]"])).toMatchObject({
      answer: "turns=2",
      sandbox: expect.any(Array),
    });
    await expectNothingLeft(lab);
  });

  test("supervised: each edit and command waits, and happens only if it is approved", async () => {
    const lab = await open();
    const steps = `[[write ${lab.path("yes.txt")} a]] [[write ${lab.path("no.txt")} a]] [[shell touch ran]] [[shell touch not-ran]] [[say done]]`;
    const run = await lab.detach(["--posture", "supervised", steps]);

    for (const [file, allowed] of [
      ["yes.txt", true],
      ["no.txt", false],
      ["ran", true],
      ["not-ran", false],
    ]) {
      const { approval } = await until(lab, run, "waiting");
      expect(approval.detail).toContain(file);
      expect(lab.exists(file)).toBe(false);
      const decide = `const { openRun } = await import("${lab.root}/lib/index.js"); await openRun("${run}").decide(${allowed});`;
      expect(await lab.spawn("node", ["--input-type=module", "-e", decide]).done).toMatchObject({ code: 0 });
    }
    const receipt = await lab.json(["wait", run]);
    expect(receipt.changes.map(({ path }) => path)).toEqual(["ran", "yes.txt"]);
    expect(receipt).toMatchObject({ outcome: "completed", answer: "done", denied: [{}, { detail: "touch not-ran" }] });
  });

  test("resumes a conversation cold, under a new posture, and counts only this run's usage", async () => {
    const lab = await open();
    const first = await lab.run(["--posture", "readonly", "[[say one]]"]);
    const second = await lab.run([
      "-s",
      first.session,
      "--posture",
      "edit",
      `[[write ${lab.path("a.txt")} a]] [[history]]`,
    ]);

    expect(second).toMatchObject({ answer: "turns=2", conversation: first.conversation, changes: [{ path: "a.txt" }] });
    expect(second.usage).toMatchObject({ input: 2 * USAGE.input, cached: 2 * USAGE.cached, output: 2 * USAGE.output });
    if (reportsCost) expect(second.usage.costUsd).toBeCloseTo(2 * first.usage.costUsd, 8);
    else expect(second.usage.costUsd).toBeNull();

    // With a store that has never heard of it.
    const third = await lab.run(
      [
        "-a",
        agent,
        "--posture",
        "readonly",
        "--conversation",
        first.conversation,
        `[[write ${lab.path("b.txt")} b]] [[history]]`,
      ],
      {
        env: { ERRAND_HOME: join(lab.dir, "other-state") },
      },
    );
    expect(third).toMatchObject({ answer: "turns=3", conversation: first.conversation, changes: [] });
  });

  test("keeps a named session warm, until a turn leaves a process behind", async () => {
    const lab = await open();
    const inSession = (prompt) => lab.run(["-s", "work", "--posture", "autonomous", prompt]);
    const first = await inSession("[[shell true]] [[say one]]");
    const second = await inSession("[[history]]");

    expect(second).toMatchObject({
      answer: "turns=2",
      conversation: first.conversation,
      exit: null,
      usage: USAGE,
      model: first.model,
    });
    expect(second.command).toEqual(first.command);
    expect(lab.read(second.log)).toContain("continuing with");

    const third = await inSession("[[shell setsid sleep 600 >/dev/null 2>&1 & sleep 0.3]] [[history]]");
    expect(third).toMatchObject({ outcome: "completed", answer: "turns=3" });
    await expectNothingLeft(lab);
  });

  test("an unknown conversation fails, and no new one takes its place", async () => {
    const lab = await open();
    const receipt = await lab.run(["--conversation", "01a2ad08-0000-7000-8000-000000000000", "[[say hello]]"]);

    expect(receipt).toMatchObject({ outcome: "failed", answer: "", error: { code: "conversation_lost" } });
    expect(lab.model.requests).toEqual([]);
  });

  test("a conversation from another folder continues here, or not at all", async () => {
    const lab = await open();
    const { conversation } = await lab.run(["[[say one]]"]);
    const elsewhere = join(lab.dir, "elsewhere");
    lab.sh(`mkdir ${elsewhere}`);
    const receipt = await lab.run([
      "-C",
      elsewhere,
      "--posture",
      "autonomous",
      "--conversation",
      conversation,
      "[[shell touch mark]] [[say two]]",
    ]);

    expect(lab.exists("mark")).toBe(false);
    expect(receipt.outcome).toMatch(lab.exists(join(elsewhere, "mark")) ? /^completed$/ : /^(failed|not_run)$/);
  });

  test("takes a model, an effort, an extra folder and attachments", async () => {
    const lab = await open();
    const extra = join(lab.dir, "extra");
    const notes = lab.write(join(extra, "notes.txt"), "the attached words");
    const image = lab.write(join(lab.dir, "pixel.png"), Buffer.from(PIXEL, "base64"));
    const options = ["--model", model, "--effort", "medium", "--add-dir", extra, "--attach", notes, "--attach", image];
    const receipt = await lab.run([...options, `[[write ${extra}/made.txt a]] [[say done]]`]);

    expect(receipt).toMatchObject({
      outcome: "completed",
      model: { requested: model, observed: model },
      changes: [{ path: `${extra}/made.txt` }],
    });
    const { body } = lab.model.requests[0];
    expect(body.model).toBe(sentModel);
    expect(JSON.stringify(body)).toMatch(/effort":"medium"/);
    expect(JSON.stringify(body)).toContain("the attached words");
    expect(JSON.stringify(body)).toContain(PIXEL.slice(0, 20));
  });

  test("an effort that it does not have is not run", async () => {
    const lab = await open();

    expect(await lab.run(["--effort", "frantic", "hello"])).toMatchObject({
      outcome: "not_run",
      code: 127,
      error: { code: "unsupported" },
    });
    expect(lab.model.requests).toEqual([]);
  });

  test("lists its models", async () => {
    const lab = await open();
    const models = await lab.json(["models", agent]);

    expect(models.map(({ id }) => id)).toContain(agent === "claude" ? "sonnet" : model);
    await expectNothingLeft(lab);
  });

  test("an answer must pass its schema", async () => {
    const lab = await open();
    const schema = {
      type: "object",
      properties: { count: { type: "integer" } },
      required: ["count"],
      additionalProperties: false,
    };
    const ask = (answer) => lab.run(["--schema", lab.write(join(lab.dir, "schema.json"), schema), `[[say ${answer}]]`]);

    expect(await ask('{"count":2}')).toMatchObject({ outcome: "completed", structured: { count: 2 } });
    expect(await ask('{"count":"two"}')).toMatchObject({
      outcome: "failed",
      structured: null,
      error: { code: "schema_mismatch" },
    });
  });

  test("prompts reach the model intact, as text", async () => {
    const lab = await open();
    const megabyte = "0123456789 日本語".repeat(2 ** 20 / 16).padEnd(2 ** 20, ".");
    for (const prompt of ["--version", "/clear", "!ls", "one\u2028two\u2029three", megabyte]) {
      const receipt = await lab.run(["-s", "prompts", "-"], { input: prompt });

      expect(receipt).toMatchObject({ outcome: "completed", answer: "ok" });
      expect(lab.lastRequest().said.some((text) => text.includes(prompt))).toBe(true);
    }
  });

  test("a 401 is unauthenticated after a few tries, not after all of the agent's", async () => {
    const lab = await open();

    expect(await lab.run(["[[http 401]]"])).toMatchObject({ outcome: "unauthenticated", code: 4, answer: "" });
    expect(lab.model.requests.length).toBeLessThanOrEqual(4);
    await expectNothingLeft(lab);
  });

  test("a 429 is quota, whether the agent's retries or the deadline end first", async () => {
    const lab = await open();
    await lab.run(["-s", "spent", "[[say warm]]"], { env: quickRetries });

    expect(await lab.run(["-s", "spent", "--timeout", "6s", "[[http 429]]"], { env: quickRetries })).toMatchObject({
      outcome: "quota",
      code: 3,
      answer: "",
    });
  });

  const STUBBORN = `setsid sh -c 'trap "" TERM; touch started; sleep 600' >/dev/null 2>&1 & sleep 601`;

  test("the deadline ends a shell child, even one in its own session that ignores SIGTERM", async () => {
    const lab = await open();
    await lab.run(["-s", "slow", "--posture", "autonomous", "[[say warm]]"]);
    const receipt = await lab.run(["-s", "slow", "--timeout", "6s", `[[shell ${STUBBORN}]] [[hang]]`]);

    expect(receipt).toMatchObject({ outcome: "timed_out", code: 124, changes: [{ path: "started" }] });
    await expectNothingLeft(lab);
  });

  test("cancel ends the turn and its commands, and the conversation can go on", async () => {
    const lab = await open();
    const run = await lab.detach(["--posture", "autonomous", "[[shell touch started; sleep 600]] [[hang]]"]);
    await eventually(() => lab.exists("started")).toBe(true);

    expect(await lab.json(["cancel", run])).toMatchObject({
      outcome: "cancelled",
      code: 0,
      changes: [{ path: "started" }],
    });
    await expectNothingLeft(lab);
    expect(await lab.run(["-s", run, "[[history]]"])).toMatchObject({ outcome: "completed", answer: "turns=2" });
  });

  test("a token budget stops the run", async () => {
    const lab = await open();
    const receipt = await lab.run([
      "--posture",
      "autonomous",
      "--max-tokens",
      "150",
      "[[shell true]] [[shell true]] [[hang]]",
    ]);

    expect(receipt).toMatchObject({ outcome: "quota", code: 3, error: { code: "budget" } });
  });

  return open;
}
