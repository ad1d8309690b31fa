import { expect, test } from "vitest";
import { installAgy, obey } from "../lab/agy.ts";
import { agyLab, expectNothingLeft, newLab } from "../lab/testing.ts";

/** Writes as an author; as a reviewer, gives the verdict in VERDICT. */
const both = async ({ init, option, prompt, shell, end }) => {
  init();
  if (option("--json-schema"))
    return end({ response: "Looks fine, approved!", structured_output: JSON.parse(process.env.VERDICT) });
  await shell(prompt);
  end({ response: "my own account" });
};
const verdict = (value) => ({ env: { VERDICT: JSON.stringify(value) } });
const APPROVE = { verdict: "approve", summary: "Fine.", findings: [] };

test.for([[["-w"]], [[]]])(
  "a review sees the task, diff and checks in a fresh conversation, and goes stale after a change: %j",
  async ([args]) => {
    const lab = await agyLab(both);
    const author = await lab.run([...args, "--check", "echo checked-output", "echo the-new-line > a"]);
    const review = await lab.json(["review", "last"], verdict(APPROVE));

    expect(review).toMatchObject({
      code: 0,
      posture: { name: "readonly" },
      review: { of: author.run, ...APPROVE, stale: false },
    });
    expect(review.warnings).toEqual([expect.stringContaining("No other agent is installed")]);
    expect(review.conversation).not.toBe(author.conversation);
    expect(lab.turns()[1].message).toMatch(/echo the-new-line > a.*\+the-new-line.*exit code: 0\nchecked-output/s);
    expect(lab.turns()[1].message).not.toContain("my own account");
    expect((await lab.json(["diff", review.run])).run).toBe(author.run);

    await lab.errand(["apply", author.run]);
    expect((await lab.json(["show", author.run])).reviews).toEqual([
      { run: review.run, agent: "agy", verdict: "approve", stale: false },
    ]);
    await lab.run(["-s", author.session, "echo more >> a"]);
    expect((await lab.errand(["show", author.run])).stdout).toContain("approve (stale");
    expect((await lab.json(["show", review.run])).review.stale).toBe(true);
  },
);

test("a request for changes exits 6 with its findings, and an unreadable verdict is a failure", async () => {
  const lab = await agyLab(both);
  await lab.run(["-w", "echo a > a"]);
  const findings = [{ file: "a", line: 1, message: "Wrong letter." }];

  expect(
    await lab.errand(["review", "last"], verdict({ verdict: "request_changes", summary: "No.", findings })),
  ).toMatchObject({
    code: 6,
    stdout: "request_changes: No.\n  a:1: Wrong letter.\n",
  });
  for (const unreadable of [null, { ...APPROVE, verdict: "lgtm" }]) {
    const receipt = await lab.json(["review", "last"], verdict(unreadable));
    expect([receipt.code, receipt.review]).toEqual([1, undefined]);
  }
  await lab.run(["true"]);
  expect(await lab.json(["review", "last"])).toMatchObject({
    code: 2,
    error: { message: expect.stringContaining("no changes") },
  });
});

test("with real agents: a dirty tree, a checked fix, a review, the user's next edit, apply and undo", async () => {
  const lab = await newLab({ agents: ["pi", "codex"] });
  lab.sh("seq 20 > lines; git add lines; git commit -qm lines; echo mine >> lines; echo mine > untracked");
  // The check's output is the script of the second turn.
  const check = lab.write(
    "../check.sh",
    "grep -q three lines || { echo '[[shell sed -i 3s/3/three/ lines]] [[say Fixed.]]'; false; }",
  );
  const author = await lab.run([
    "-a",
    "pi",
    "-w",
    "--allow-command",
    "sed",
    "--check",
    `sh ${check}`,
    "--fix",
    "1",
    "[[say All tests pass.]]",
  ]);
  expect(author).toMatchObject({
    outcome: "completed",
    answer: "Fixed.",
    fixes: 1,
    changes: [{ path: "lines", added: 1, removed: 1 }],
  });

  lab.model.scriptFor = () => `[[say ${JSON.stringify(APPROVE)}]]`;
  expect(await lab.json(["review", "last"])).toMatchObject({
    code: 0,
    agent: { id: "codex" },
    review: { verdict: "approve" },
  });

  lab.sh("sed -i s/^15$/fifteen/ lines");
  const mine = lab.sh("cksum lines untracked .git/index");
  await lab.errand(["apply", "last"]);
  expect(lab.read("lines")).toMatch(/three.*fifteen.*mine/s);
  await lab.errand(["undo", "last"]);
  expect(lab.sh("cksum lines untracked .git/index")).toBe(mine);
  await expectNothingLeft(lab);
});

test("a diff that is too long for a message reaches the reviewer as a file", async () => {
  const lab = await newLab({ agents: ["codex"] });
  installAgy(lab, obey);
  await lab.run(["-a", "agy", "-w", "seq 250000 > numbers"]);
  await lab.json(["review", "last", "-a", "codex"]);
  const told = lab.model.requests.flatMap(({ said }) => said).join("\n");

  expect(told).toMatch(/inbox\/\S+change\.diff/);
  expect(told).not.toContain("+250000");

  installAgy(lab, ({ message, fs, end }) => {
    const summary = fs.readFileSync(/^\S+change\.diff$/m.exec(message)[0], "utf8").slice(-8);
    end({ structured_output: { verdict: "approve", summary, findings: [] } });
  });
  expect((await lab.json(["review", "last", "-a", "agy"])).review.summary).toBe("+250000\n");
});
