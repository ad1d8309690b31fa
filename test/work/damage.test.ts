import { describe, expect, test } from "vitest";
import { kill } from "../lab/lab.ts";
import { eventually } from "../lab/testing.ts";
import { PURGE, workLab } from "./helpers.ts";

const DAMAGE = [
  ["emptied", ": >"],
  ["replaced by {}", "echo {} >"],
  ["deleted", "rm"],
];
const naming = (file) => expect.stringContaining(file);

describe.for(DAMAGE)("a record that is %s", ([, damage]) => {
  test("of a worktree is named by each command, and its work stays", async () => {
    const lab = await workLab();
    const { run, session, workspace } = await lab.run(["-w", "echo work > work"]);
    const file = lab.stored("sessions", session, "ledger.json");
    lab.sh(`${damage} ${file}`);

    for (const command of [
      ["diff", run],
      ["apply", run],
      ["session", "rm", session],
    ])
      expect(await lab.errand(command)).toMatchObject({ code: 1, stderr: naming(file) });
    expect((await lab.run(["-s", session, "true"])).error).toMatchObject({ code: "damaged", message: naming(file) });
    expect(await lab.prune()).toEqual({ runs: [], sessions: [], kept: [session], warnings: [naming(file)] });
    expect(lab.read(`${workspace.root}/work`)).toBe("work\n");
    expect((await lab.prune("--force")).sessions).toEqual([session]);
    expect(lab.exists(workspace.root)).toBe(false);
  });

  test("of a run or a session is named, keeps its work, and breaks no other", async () => {
    const lab = await workLab();
    const [whole, badRun, badSession] = [
      await lab.run(["true"]),
      await lab.run(["-w", "echo a > one"]),
      await lab.run(["-w", "echo a > two"]),
    ];
    const files = [
      lab.stored("runs", badRun.run, "request.json"),
      lab.stored("sessions", badSession.session, "session.json"),
    ];
    lab.sh(files.map((file) => `${damage} ${file}`).join("; "));

    expect(await lab.errand(["runs"])).toMatchObject({ code: 0, stdout: naming(whole.run), stderr: naming(files[0]) });
    expect(await lab.errand(["session", "list"])).toMatchObject({
      code: 0,
      stdout: naming(whole.session),
      stderr: naming(files[1]),
    });
    expect((await lab.json(["show", badRun.run])).error).toMatchObject({ code: "damaged", message: naming(files[0]) });
    expect((await lab.run(["-s", badSession.session, "true"])).error.message).toContain(files[1]);
    const pruned = await lab.prune();
    expect([pruned.runs, pruned.kept.length, pruned.warnings.length]).toEqual([[whole.run], 2, 2]);
    expect((await lab.json(["apply", badSession.run])).changes).toMatchObject([{ path: "two" }]);
    expect((await lab.errand(["session", "rm", "--force", badSession.session])).code).toBe(0);
    await lab.prune("--force");
    expect(lab.sh('cd "$ERRAND_HOME"; find runs sessions worktrees -mindepth 1')).toBe("");
    expect(lab.sh("git worktree list | wc -l").trim()).toBe("1");
  });

  test("of a run in place is never read as no change, and a lost receipt does not cost the undo", async () => {
    const lab = await workLab();
    const [first, second] = [await lab.run(["echo more >> a"]), await lab.run(["echo more >> lines"])];
    const files = [
      lab.stored("runs", first.run, "snapshot/ledger.json"),
      lab.stored("runs", second.run, "receipt.json"),
    ];
    lab.sh(files.map((file) => `${damage} ${file}`).join("; "));

    expect(await lab.errand(["undo", "-y", first.run])).toMatchObject({ code: 1, stderr: naming(files[0]) });
    expect(await lab.json(["show", second.run])).toMatchObject({ changes: null, error: { message: naming(files[1]) } });
    expect((await lab.json(["undo", "-y", second.run])).changes).toMatchObject([{ path: "lines" }]);
    expect((await lab.prune()).kept).toHaveLength(2);
  });
});

test("`diff` and `undo` fail for changes that are unknown, and say what is gone", async () => {
  const lab = await workLab();
  await lab.run([`echo more >> a; git commit -qa --amend -m new; ${PURGE}`]);

  for (const command of [
    ["diff", "last"],
    ["undo", "last", "--yes"],
  ])
    expect(await lab.errand(command)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/unknown.*content of: a\./),
    });
});

test("`session rm` needs --force for a commit that the agent left behind, but not for one that it amended", async () => {
  const lab = await workLab();
  await lab.run(["-w", "echo more >> a; git commit -qam one; git checkout -q HEAD~"]);
  const { stderr } = await lab.errand(["session", "rm", "last"]);
  lab.sh(/`(git branch .*?)`/.exec(stderr)[1]);
  expect((await lab.errand(["session", "rm", "last"])).code).toBe(0);
  expect(lab.sh("git show NAME:a")).toBe("a\nmore\n");

  await lab.run([
    "-w",
    "echo 1 >> a; git commit -qam one; echo 2 >> a; git commit -qa --amend -m two; git reset -q HEAD~",
  ]);
  await lab.errand(["apply", "last"]);
  expect((await lab.errand(["session", "rm", "last"])).code).toBe(0);
});

test("`prune` deletes whatever tools left in a worktree", async () => {
  const lab = await workLab("echo cache > .gitignore");
  const { session, workspace } = await lab.run([
    "-w",
    `git worktree lock .; git worktree add -q --detach cache/inner; mkdir -p cache/go/shut; touch cache/go/a cache/go/shut/a
     mkfifo cache/pipe; chmod 0 cache/go/shut; chmod a-w cache/go
     cd cache; mkdir -p $(for n in $(seq 30); do printf '%0200d/' 0; done)`,
  ]);

  expect((await lab.prune()).sessions).toEqual([session]);
  expect([lab.exists(workspace.root), lab.sh("git worktree list | wc -l").trim()]).toEqual([false, "1"]);
});

test("`prune` removes a session whose command was killed before its first run", async () => {
  const lab = await workLab();
  const dying = lab.write(
    "../dying.cjs",
    'const cp = require("node:child_process"), { spawn } = cp;\ncp.spawn = (name, args, ...rest) => args.includes("keeper") ? process.kill(process.pid, "SIGKILL") : spawn(name, args, ...rest);',
  );
  await lab.errand(["run", "true"], { env: { NODE_OPTIONS: `--require ${dying}` } });

  expect(lab.sh('ls "$ERRAND_HOME/sessions"')).not.toBe("");
  expect((await lab.prune()).sessions).toHaveLength(1);
  expect(lab.sh('ls "$ERRAND_HOME/sessions"')).toBe("");
});

test("`apply` says first that a later run's work comes along", async () => {
  const lab = await workLab();
  const good = await lab.run(["-w", "echo good > good"]);
  const bad = await lab.run(["-s", good.session, "--check", "false", "echo bad > bad"]);

  expect(lab.sh(`errand apply ${good.run} 2>&1`)).toMatch(
    new RegExp(`${bad.run} \\(check_failed\\).*Applied 2 files`, "s"),
  );
});

test.for([[["-w"]], [[]]])("a file that a check edited is named: %j", async ([flags]) => {
  const lab = await workLab();
  const { warnings } = await lab.run([...flags, "--check", "sed -i s/b/B/ sub/b; grep B sub/b", "echo more >> a"]);

  expect(warnings).toEqual([expect.stringMatching(/check changed.*: sub\/b\.$/)]);
  if (flags.length > 0)
    expect(await lab.json(["apply", "last"])).toMatchObject({ changes: [{ path: "a" }], warnings: [naming("sub/b")] });
});

test.for([[["-w"]], [[]]])(
  "a check's files are not the agent's, though the keeper is killed in it: %j",
  async ([flags]) => {
    const lab = await workLab();
    const run = await lab.detach([
      ...flags,
      "--check",
      'echo x > report; touch "$HOME/checking"; sleep 600',
      "echo more >> a",
    ]);
    await eventually(() => lab.exists(`${lab.home}/checking`)).toBe(true);
    kill(lab.processes().find(({ command }) => /^\S*node .* keeper /.test(command)).pid, "SIGKILL");

    expect(await lab.json(["wait", run])).toMatchObject({ outcome: "lost", changes: [{ path: "a" }] });
    expect((await lab.json(["diff", run])).changes).toMatchObject([{ path: "a" }]);
  },
);
