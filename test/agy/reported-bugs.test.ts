// Each group is a kind of bug that people have reported against other wrappers of agent CLIs.
// Those that need a real agent are in the contract suite, and the recorded cases in recordings.test.ts.
import { describe, expect, test } from "vitest";
import { echo } from "../lab/agy.ts";
import { agyLab, expectNothingLeft } from "../lab/testing.ts";

describe("a refused tool that ends the turn is not a success", () => {
  test.for(["a failed step", "denied_actions", "a line on stderr"])("when its only sign is %s", async (sign) => {
    const lab = await agyLab(
      ({ data, init, fs, tool, stderr, end }) => {
        init();
        fs.writeFileSync("early.txt", "kept\n");
        if (data === "a failed step")
          tool("run_command", { CommandLine: "make" }, 'permission check failed for command "make"');
        if (data === "a line on stderr")
          stderr('jetski: no output produced - a tool required the "command" permission\n');
        end(data === "denied_actions" && { denied_actions: [{ action: "command", display_name: "Bash" }] });
      },
      { data: sign },
    );
    const receipt = await lab.run(["build it"]);

    expect(receipt).toMatchObject({
      outcome: "blocked",
      code: 5,
      changes: [{ path: "early.txt" }],
      denied: [{ tool: expect.stringContaining("command") }],
    });
    expect(receipt.error.remedy).toContain("--allow-command");
    expect(receipt.conversation).toBeTruthy();
  });

  test("even after words that promised the work", async () => {
    const lab = await agyLab(({ say, tool, end }) => {
      say("I will run the build.");
      tool("run_command", { CommandLine: "make" }, "user denied permission to run command");
      end();
    });

    expect(await lab.run(["build it"])).toMatchObject({ outcome: "blocked", answer: "I will run the build." });
  });
});

test.for([
  ["missing, with fitting JSON in the response", undefined],
  ["null", null],
  ["of the wrong shape", { count: "two" }],
])("a schema run fails when structured output is %s", async ([, structured_output]) => {
  const lab = await agyLab(({ data, end }) => end({ response: '{"count":2}', ...data }), {
    data: { structured_output },
  });
  const schema = lab.write("../schema.json", { type: "object", properties: { count: { type: "integer" } } });

  expect(await lab.run(["--schema", schema, "count"])).toMatchObject({
    outcome: "failed",
    structured: null,
    error: { code: "schema_mismatch" },
  });
});

describe("a run that ran out of time is not done, and keeps its text", () => {
  test.for([
    ["a line on stderr, after the result", {}, "[agy] print timeout after 5m0s with turn in progress\n"],
    ["finished_reason", { finished_reason: "print_timeout" }, ""],
    ["the old error", { status: "ERROR", error: "timeout waiting for response" }, ""],
  ])("when its only sign is %s", async ([, result, line]) => {
    const play = async ({ data, say, end, sleep, stderr }) => {
      say("So far");
      end(data.result);
      await sleep(200);
      stderr(data.line);
    };
    const lab = await agyLab(play, { data: { result, line } });

    expect(await lab.run(["work"])).toMatchObject({ outcome: "timed_out", code: 124, answer: "So far" });
  });

  test("when the agent exits 0 on SIGTERM, with a result that says SUCCESS", async () => {
    const lab = await agyLab(({ say, end, hang }) => {
      process.on("SIGTERM", () => end() || process.exit(0));
      say("I will start");
      return hang();
    });
    await lab.errand(["doctor"]);

    expect(await lab.run(["--timeout", "2s", "work"])).toMatchObject({
      outcome: "timed_out",
      answer: "I will start",
      exit: { code: 0 },
    });
  });
});

describe("a cause that only the agent's log gives is still the outcome", () => {
  const play = ({ data, fs, option, end, hang }) => {
    fs.appendFileSync(
      option("--log-file"),
      `I1225 10:00:00.1 1 a.go:1] starting\nE1225 10:00:01.2 7 b.go:2] ${data.error}\n`,
    );
    return data.hangs ? hang() : end({ status: "ERROR", error: "Agent execution terminated due to error." });
  };

  test("a spent quota, behind a silent hang", async () => {
    const lab = await agyLab(play, {
      data: { hangs: true, error: "RESOURCE_EXHAUSTED (code 429): quota reached. Resets in 3h." },
    });
    await lab.errand(["doctor"]);

    expect(await lab.run(["--timeout", "2s", "work"])).toMatchObject({
      outcome: "quota",
      error: { resetsAt: expect.any(String) },
    });
    await expectNothingLeft(lab);
  });

  test("a region block, behind a generic error", async () => {
    const lab = await agyLab(play, {
      data: { error: "FAILED_PRECONDITION (code 400): User location is not supported." },
    });
    const receipt = await lab.run(["work"]);

    expect(receipt).toMatchObject({ outcome: "failed", error: { code: "region" } });
    expect(lab.read(receipt.log.replace("run.log", "agent.log"))).toContain("User location");
  });
});

describe("the prompt arrives byte for byte, and never on a command line", () => {
  test.for(
    [
      "-",
      "--version",
      " /compact",
      "a & b | c > d %PATH% $(touch owned) `id`",
      "line\r\nend\u2028\0\n",
      "x".repeat(140_000),
    ].map((prompt) => [JSON.stringify(prompt.slice(0, 20)), prompt]),
  )("%s", async ([, prompt]) => {
    const lab = await agyLab();
    const receipt = await lab.run([], { input: prompt });
    const [{ message, args }] = lab.turns();

    expect(message).toBe(`${message.split("\n", 1)[0]}\n\n${prompt}`);
    expect(message).toMatch(/^\[errand\]/);
    expect(args).not.toContain(prompt);
    expect(args).not.toContain("-p");
    expect(receipt).toMatchObject({ outcome: "completed", changes: [] });
  });

  test("over 150 KB, counted in bytes, it goes by path, in a folder that the agent is given", async () => {
    const lab = await agyLab(({ message, args, fs, say, end }) => {
      const path = message.split("\n").at(-1);
      fs.copyFileSync(path, "../received");
      say(`${Buffer.byteLength(message) < 1000} ${args.some((dir) => path.startsWith(`${dir}/`))}`);
      end();
    });
    for (const prompt of ["語".repeat(51_000), "a".repeat(2 ** 20)]) {
      expect(await lab.run(["-s", "work"], { input: prompt })).toMatchObject({ answer: "true true", changes: [] });
      expect(lab.read("../received").endsWith(`\n\n${prompt}`)).toBe(true);
    }
  });
});

test("the workspace is given as the working folder and as an absolute --add-dir, and changes come from the disk", async () => {
  const lab = await agyLab(({ say, end }) => say("I wrote src/new.ts") || end());
  lab.sh("mkdir sub ../extra");
  const receipt = await lab.run(["-C", "sub", "--add-dir", "../extra", "work"]);
  const [{ args, cwd, env }] = lab.turns();

  expect([cwd, env.PWD]).toEqual([lab.path("sub"), lab.path("sub")]);
  expect(args.filter((_, index) => args[index - 1] === "--add-dir")).toEqual([lab.path("sub"), lab.path("../extra")]);
  expect(receipt.changes).toEqual([]);
});

describe("a readonly run is checked against the disk", () => {
  const play = ({ data, fs, tool, say, end }) => {
    fs.writeFileSync("written.txt", "x");
    if (data) tool(data, {});
    if (data === "run_command") tool(data, { CommandLine: "echo x > written.txt" });
    say("I changed nothing.");
    end();
  };

  test.for(["write_file", "run_command"])("and fails if the agent wrote through %s", async (data) => {
    const lab = await agyLab(play, { data });

    expect(await lab.json(["ask", "agy", "look"])).toMatchObject({
      outcome: "failed",
      error: { code: "posture_broken" },
      changes: [{ path: "written.txt" }],
    });
  });

  test("even if git ignores the file", async () => {
    const lab = await agyLab(play, { data: "write_file" });
    lab.write(".git/info/exclude", "written.txt");

    expect(await lab.json(["ask", "agy", "look"])).toMatchObject({ error: { code: "posture_broken" }, changes: [] });
  });

  test("and warns of a change that its events do not explain", async () => {
    const lab = await agyLab(play);

    expect(await lab.json(["ask", "agy", "look"])).toMatchObject({
      outcome: "completed",
      warnings: [expect.stringContaining("changed during this readonly run")],
    });
  });
});

test("a model and an effort reach agy as one listed slug, or not at all", async () => {
  const lab = await agyLab(echo);
  const { command } = await lab.run(["--model", "deep-1.5-high", "--effort", "low", "work"]);

  expect(command.join(" ")).toContain("--model deep-1.5-low");
  expect(command).not.toContain("--effort");
  expect(await lab.run(["--model", "plain-4", "--effort", "low", "work"])).toMatchObject({ outcome: "not_run" });
  expect((await lab.run(["--model", "missing", "work"])).error.remedy).toContain("nimble-2-high");
});

test.for(["its id", "a warning"])(
  "a resume that opens a new conversation is stopped at %s, before any work",
  async (sign) => {
    const lab = await agyLab(
      async ({ data, option, init, stdout, stderr, sleep, fs, say, end }) => {
        if (!option("--conversation")) return init() || say("one") || end();
        if (data === "its id") stdout('{"event":"init","conversation_id":"fresh","init":{}}\n');
        else stderr('warning: conversation "old" not found\n');
        await sleep(20_000);
        fs.writeFileSync("work.txt", "done without context");
      },
      { data: sign },
    );
    const first = await lab.run(["one"]);

    for (const _ of ["once", "and the session still names the first"]) {
      const receipt = await lab.run(["-s", first.session, "two"]);
      expect(receipt).toMatchObject({
        outcome: "failed",
        changes: [],
        error: { code: "conversation_lost", message: expect.stringContaining(first.conversation) },
      });
    }
  },
);

test("an error after a whole answer is a failure that keeps the answer, once, and is not retried", async () => {
  const lab = await agyLab(({ say, end }) => say("The answer.") || end({ status: "ERROR", error: "stream reset" }));

  expect(await lab.run(["work"])).toMatchObject({
    outcome: "failed",
    answer: "The answer.",
    error: { message: "stream reset" },
  });
  expect(lab.turns()).toHaveLength(1);
});

test("the agent's sandbox never brings skipped permissions with it, and the two together are warned of", async () => {
  const lab = await agyLab();

  expect((await lab.run(["--agent-sandbox", "work"])).command).not.toContain("--dangerously-skip-permissions");
  expect((await lab.run(["--agent-sandbox", "--posture", "autonomous", "work"])).warnings).toEqual([
    expect.stringContaining("sandbox"),
  ]);
});

test("an answer that talks about a 401 or a quota is still an answer", async () => {
  const lab = await agyLab(
    ({ say, stderr, end }) =>
      say("Authentication required: 401, RESOURCE_EXHAUSTED 429") || stderr("debug: 429\n") || end(),
  );

  expect(await lab.run(["explain"])).toMatchObject({ outcome: "completed" });
});
