import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { obey } from "../lab/agy.ts";
import { agyLab, eventually } from "../lab/testing.ts";
import { openTerminal } from "../lab/tmux.ts";

const GIT_STATE = "cksum .git/index; git rev-parse HEAD; git for-each-ref; git stash list";
const FILES = "find . -path ./.git -prune -o -type f -print | sort | xargs cksum";

async function dirtyLab(options) {
  const lab = await agyLab(obey, options);
  lab.sh(`seq 20 > lines; mkdir sub; echo a > sub/a; echo a > staged; echo .env > .gitignore; git add -A; git commit -qm more
    echo stashed >> lines; git stash -q; echo mine >> lines; echo mine >> staged; git add staged; echo mine > untracked; echo secret > .env`);
  return lab;
}

describe("a worktree", () => {
  test("starts from the dirty tree, in the same subfolder, and leaves that tree alone", async () => {
    const lab = await dirtyLab();
    const before = lab.sh(`${GIT_STATE}; ${FILES}`);
    const receipt = await lab.run([
      "-w",
      "-C",
      "sub",
      "echo new > new; cd ..; tail -qn1 lines staged untracked; ls .env",
    ]);

    expect(receipt).toMatchObject({ answer: "mine\nmine\nmine\n", changes: [{ path: "sub/new" }], warnings: [] });
    expect(receipt.workspace).toEqual({
      path: join(receipt.workspace.root, "sub"),
      root: expect.stringContaining(lab.env.ERRAND_HOME),
      worktree: true,
    });
    expect(lab.sh(`${GIT_STATE}; ${FILES}`)).toBe(before);
  });

  test("gets copies of the ignored paths in config, which are no part of its diff", async () => {
    const lab = await dirtyLab();
    lab.configure({ agent: "agy", worktreeCopy: [".env", "absent"] });

    expect((await lab.run(["-w", "cat .env; echo more >> .env"])).answer).toBe("secret\n");
    expect([lab.read(".env"), (await lab.errand(["diff", "last"])).stdout]).toEqual(["secret\n", ""]);
  });

  test("says when the user's own tree changed during the run", async () => {
    const lab = await dirtyLab();

    expect((await lab.run(["-w", `echo a >> ${lab.path("lines")}`])).warnings).toEqual([
      "Your own tree changed during the run: lines.",
    ]);
  });

  test("works with no commit yet, and is a clear error outside git", async () => {
    const lab = await agyLab(obey, { git: false });
    expect(await lab.run(["-w", "true"])).toMatchObject({
      code: 2,
      error: { message: expect.stringContaining("needs a git repository") },
    });

    lab.sh("git init -q; echo a > a");
    await lab.run(["-w", "echo b >> a"]);
    await lab.errand(["apply", "last"]);
    expect(lab.read("a")).toBe("a\nb\n");
  });

  test("is not run, and says why, in a repository that cannot be written", async () => {
    const lab = await dirtyLab();
    lab.sh("chmod -R a-w .git");

    expect(await lab.run(["-w", "true"])).toMatchObject({
      outcome: "not_run",
      error: { code: "host_sandbox", message: expect.stringContaining(lab.path(".git")) },
    });
  });

  test("can be one of 20 that start at once in one repository", async () => {
    const lab = await dirtyLab();
    const receipts = await Promise.all(
      Array.from({ length: 20 }, (_, n) => lab.run(["-w", `cat untracked; echo > file${n}`])),
    );

    expect(receipts).toMatchObject(
      receipts.map((_, n) => ({
        outcome: "completed",
        answer: "mine\n",
        changes: [{ path: `file${n}` }],
        warnings: [],
      })),
    );
    await lab.errand(["prune", "--older-than", "0", "--force"]);
    expect(lab.sh("git worktree list | wc -l").trim()).toBe("1");
  });
});

test("`diff` is the session's unapplied work alone, as a patch that git applies, though the agent commits", async () => {
  const lab = await dirtyLab();
  const { session } = await lab.run([
    "-w",
    "printf 'caf\\351\\r\\n' > latin; printf '\\0\\1' > binary; git add -A; git commit -qm theirs",
  ]);
  await lab.run(["-s", session, "sed -i s/^3$/three/ lines; git init -q inner; echo a > inner/a"]);
  await lab.spawn("sh", ["-c", "errand diff last > ../patch; cp -a . ../copy; cd ../copy; git apply ../patch"]).done;
  await lab.errand(["apply", "last"]);

  expect(lab.read("lines")).toMatch(/three.*mine/s);
  expect(lab.sh(FILES, { cwd: lab.path("../copy") })).toBe(lab.sh(FILES));
  expect(await lab.json(["diff", "last"])).toMatchObject({ patch: "", changes: [] });
  await lab.run(["-s", session, "echo later > later"]);
  expect((await lab.json(["diff", "last"])).changes).toMatchObject([{ path: "later" }]);
});

describe("`apply`", () => {
  test("merges into the tree as it is by then, and `undo` takes only that back; neither touches git's state", async () => {
    const lab = await dirtyLab();
    await lab.run(["-w", "sed -i s/^3$/three/ lines; echo b >> sub/a; rm untracked"]);
    lab.sh("sed -i s/^15$/fifteen/ lines; git mv sub/a sub/renamed; git commit -qm later; chmod 600 lines");
    const [state, files] = [lab.sh(GIT_STATE), lab.sh(FILES)];

    expect((await lab.json(["apply", "last"])).changes.map(({ path }) => path)).toEqual([
      "lines",
      "sub/renamed",
      "untracked",
    ]);
    expect(lab.read("lines")).toMatch(/three.*fifteen.*mine/s);
    expect(lab.sh("ls -l lines")).toMatch(/^-rw-------/);
    expect((await lab.json(["apply", "last"])).changes).toEqual([]);

    lab.sh("sed -i s/^10$/ten/ lines");
    expect(await lab.errand(["undo", "last"])).toMatchObject({ code: 0 });
    lab.sh("grep -q ten lines; sed -i s/^ten$/10/ lines");
    expect([lab.sh(GIT_STATE), lab.sh(FILES)]).toEqual([state, files]);
    expect(await lab.json(["undo", "last"])).toMatchObject({ code: 2, error: { code: "not_found" } });
  });

  test.for([
    ["the same line", "sed -i s/^3$/theirs/ lines", "sed -i s/^3$/ours/ lines", "lines"],
    ["an ignored file", ": > .gitignore; echo theirs > .env", "true", ".env"],
    ["an untracked file", "echo theirs > new", "echo ours > new", "new"],
    ["an ignored file in a folder that becomes a file", "rm -r sub; echo a > sub", "echo a > sub/.env", "sub/.env"],
    ["an ignored link in the way", "mkdir out; echo a > out/a", "echo out >> .gitignore; ln -s .. out", "out"],
    ["a new file where a folder is needed", "mkdir out; echo a > out/a", "echo ours > out", "out"],
  ])("changes nothing, names the file and exits 1 over %s", async ([, theirs, ours, file]) => {
    const lab = await dirtyLab();
    await lab.run(["-w", `echo harmless > harmless; ${theirs}`]);
    lab.sh(ours);
    const before = lab.sh(FILES);

    expect(await lab.json(["apply", "last"])).toMatchObject({
      code: 1,
      error: { code: "conflict", message: expect.stringContaining(`: ${file}.`) },
    });
    expect(lab.sh(FILES)).toBe(before);
  });

  test.for(["input", "true"])("keeps each file's line endings under autocrlf=%s", async (setting) => {
    const lab = await agyLab(obey);
    lab.sh(
      `git config core.autocrlf ${setting}; printf 'a\\r\\n' > crlf; printf 'a\\n' > lf; git add -A; git commit -qm endings`,
    );
    await lab.run(["-w", "sed -i s/a/b/ crlf lf"]);
    await lab.errand(["apply", "last"]);

    expect([lab.read("crlf"), lab.read("lf")]).toEqual(["b\r\n", "b\n"]);
  });

  test("waits for the session to be idle", async () => {
    const lab = await dirtyLab();
    const run = await lab.detach(["-w", "echo a > a; sleep 600"]);
    await eventually(async () => (await lab.json(["diff", run])).changes).toMatchObject([{ path: "a" }]);

    expect(await lab.json(["apply", run])).toMatchObject({
      code: 2,
      error: { message: expect.stringContaining("still at work") },
    });
  });
});

describe("a run in place", () => {
  test.for([true, false])("is undone only after a yes, and `apply` brings it back (git: %s)", async (git) => {
    const lab = await agyLab(obey, { git });
    lab.sh("seq 20 > lines");
    const before = lab.sh(FILES);
    await lab.run(["sed -i s/^3$/three/ lines; mkdir d; echo a > d/a"]);
    const after = lab.sh(FILES);

    expect(await lab.errand(["undo", "last"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/A d\/a.*M lines.*--yes/s),
    });
    await lab.errand(["undo", "last", "--yes"]);
    expect([lab.sh(FILES), lab.exists("d")]).toEqual([before, false]);
    expect(await lab.json(["prune", "--older-than", "0"])).toMatchObject({ runs: [], kept: [expect.any(String)] });
    await lab.errand(["apply", "last"]);
    expect(lab.sh(FILES)).toBe(after);
  });

  test("is asked about on a terminal", async (context) => {
    const lab = await agyLab(obey);
    const terminal = openTerminal(context, lab);
    await lab.run(["echo a > made"]);
    terminal.type("errand undo last");
    await terminal.shows(/A made.*Undo them all\?/s);
    terminal.type("y");

    await terminal.shows(/Undone in 1 file/);
    expect(lab.exists("made")).toBe(false);
  });
});

test("`prune` keeps a worktree until its work is applied", async () => {
  const lab = await dirtyLab();
  const { session, workspace } = await lab.run(["-w", "echo a > a"]);

  expect(await lab.json(["prune", "--older-than", "0"])).toEqual({ runs: [], sessions: [], kept: [session] });
  await lab.errand(["apply", "last"]);
  expect((await lab.json(["prune", "--older-than", "0"])).sessions).toEqual([session]);
  expect(lab.exists(workspace.root)).toBe(false);
});

describe("a submodule that the user has not checked out", () => {
  const INIT = "git -c protocol.file.allow=always submodule -q update --init";

  async function runWithSubmodule(script) {
    const lab = await agyLab(obey);
    lab.sh(
      "git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library lib; git commit -qm lib",
    );
    lab.sh("git submodule -q deinit lib; rm -rf .git/modules; git submodule -q init");
    return { lab, receipt: await lab.run(["-w", `echo a > outside; ${script}`]) };
  }

  test.for([
    ["while it is empty", "echo a > lib/work"],
    ["after checking it out", `${INIT}; echo a > lib/work`],
    ["and committed there", `${INIT}; cd lib; echo a > work; git add work; git commit -qm work`],
    ["as another repository", "cd lib; git init -q; echo a > work"],
  ])("keeps what is written %s, and every command says that `apply` cannot carry it", async ([, script]) => {
    const { lab, receipt } = await runWithSubmodule(script);

    expect(receipt.changes).toContainEqual(expect.objectContaining({ path: "lib/work", status: "added" }));
    expect(receipt.warnings).toContainEqual(expect.stringMatching(/submodule.*: lib\/work\.$/));
    expect((await lab.json(["diff", "last"])).leftOut).toEqual(["lib/work"]);
    expect(await lab.json(["apply", "last"])).toMatchObject({ changes: [{ path: "outside" }], leftOut: ["lib/work"] });
    expect((await lab.errand(["session", "rm", "last"])).stderr).toContain("has not been applied");
    expect((await lab.json(["prune", "--older-than", "0"])).kept).toEqual([receipt.session]);
    expect(lab.read(join(receipt.workspace.root, "lib/work"))).toBe("a\n");
  });

  test("holds no work if it was only checked out", async () => {
    const { lab, receipt } = await runWithSubmodule(INIT);

    expect(await lab.json(["apply", "last"])).toEqual({ run: receipt.run, changes: [expect.anything()] });
    expect((await lab.json(["prune", "--older-than", "0"])).sessions).toEqual([receipt.session]);
  });
});
