import { describe, expect, test } from "vitest";
import { agyLab } from "../lab/testing.ts";

async function obey({ prompt, shell, say, end }) {
  say(`ran ${await shell(`set -e; ${prompt}\necho ok`)}`);
  end();
}

/** The changes of a run that did `script`, after `setup`. */
async function changesOf(setup, script, { args = [], ...options } = {}) {
  const lab = await agyLab(obey, options);
  lab.sh(setup);
  const receipt = await lab.run([...args, script]);
  expect(receipt.answer).toBe("ran ok\n");
  const listed = receipt.changes.map(
    ({ status, from, path, added, removed }) => `${status} ${from ? `${from} > ` : ""}${path} ${added} ${removed}`,
  );
  return { lab, receipt, listed };
}

const COMMIT = "git add -A; git commit -qm setup";

describe("in a repository", () => {
  test("only the run's own changes are listed, and nothing of git's is touched", async () => {
    const fingerprint = "find .git -type f | sort | xargs cksum";
    const setup = `seq 10 > dirty; seq 20 > moved; echo a > gone; echo a > staged; echo a > reverted; ${COMMIT}
      echo mine >> dirty; echo mine >> staged; git add staged; echo mine >> reverted; echo mine > untracked; echo mine > idle
      ${fingerprint} > ../before`;
    const script =
      "echo theirs >> dirty; echo theirs >> untracked; mv moved renamed; rm gone; echo a > reverted; printf '\\0\\1' > binary";
    const { lab, listed } = await changesOf(setup, script);

    expect(listed).toEqual([
      "added binary null null",
      "modified dirty 1 0",
      "deleted gone 0 1",
      "renamed moved > renamed 0 0",
      "modified reverted 0 1",
      "modified untracked 1 0",
    ]);
    expect(lab.sh(fingerprint)).toBe(lab.read("../before"));
  });

  test.for([
    [
      "a same-size edit in the second of the last commit",
      `echo aaa > f; ${COMMIT}`,
      "echo bbb > f",
      ["modified f 1 1"],
    ],
    [
      "an edit that keeps the file's time",
      `echo aaa > f; touch -t 202001010000 f; ${COMMIT}; sleep 1`,
      "echo bbb > f; touch -t 202001010000 f",
      ["modified f 1 1"],
    ],
    ["a file that is only touched", "true", "touch README.md", []],
    [
      "a mode and a link",
      "true",
      "chmod +x README.md; ln -s nowhere link",
      ["modified README.md 0 0", "added link 1 0"],
    ],
    [
      "a file that becomes a folder",
      "true",
      "rm README.md; mkdir README.md; echo other > README.md/a",
      ["deleted README.md 0 1", "added README.md/a 1 0"],
    ],
    [
      "odd names",
      "true",
      `echo a > "-ü 日本"; echo b > "$(printf 'a\\nb\\tc')"; echo c > ':(glob)*'`,
      ["added -ü 日本 1 0", "added :(glob)* 1 0", "added a\nb\tc 1 0"],
    ],
    ["a name that is not UTF-8", "true", `echo a > "$(printf 'caf\\351')"`, ["added caf\ufffd 1 0"]],
    [
      "an agent that commits on a new branch",
      "echo mine > mine",
      "git checkout -qb other; echo a > new; git add -A; git commit -qm theirs",
      ["added new 1 0"],
    ],
    ["a repository with no commit", "rm -rf .git; git init -q", "echo a >> README.md", ["modified README.md 1 0"]],
    ["a held index.lock", "touch .git/index.lock", "echo a > new", ["added new 1 0"]],
    ["a split index", "git update-index --split-index", "echo a >> README.md", ["modified README.md 1 0"]],
    [
      "SHA-256 objects",
      `rm -rf .git; git init -q --object-format=sha256; ${COMMIT}`,
      "echo a >> README.md",
      ["modified README.md 1 0"],
    ],
    [
      "CRLF under autocrlf",
      `git config core.autocrlf true; printf 'a\\r\\nb\\r\\n' > f; ${COMMIT}`,
      "printf 'c\\r\\n' >> f",
      ["modified f 1 0"],
    ],
    [
      "a merge in progress",
      "git checkout -qb side; echo side > README.md; git commit -qam side; git checkout -q main; echo main > README.md; git commit -qam main; git merge side || true",
      "echo main > README.md",
      ["modified README.md 0 4"],
    ],
    [
      "assume-unchanged and skip-worktree",
      `echo a > one; echo a > two; ${COMMIT}; git update-index --assume-unchanged one; git update-index --skip-worktree two; echo mine >> two`,
      "echo b >> one; echo b >> two",
      ["modified one 1 0", "modified two 1 0"],
    ],
    [
      "a sparse checkout",
      `mkdir in out; echo a > in/a; echo b > out/b; ${COMMIT}; git sparse-checkout set --sparse-index in`,
      "echo b >> in/a",
      ["modified in/a 1 0"],
    ],
    ["an untracked file that the agent ignores", "echo a > notes", "echo notes > .gitignore", ["added .gitignore 1 0"]],
    [
      "files that the agent stops ignoring",
      `printf '.env\\nbuild\\n' > .gitignore; ${COMMIT}; echo secret > .env; mkdir build; echo a > build/old; sleep 0.1`,
      ": > .gitignore; echo new > build/new",
      ["modified .gitignore 0 2", "added build/new 1 0"],
    ],
    [
      "an uncommitted edit in a submodule",
      `git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library lib; ${COMMIT}`,
      "echo a >> lib/README.md",
      ["modified lib/README.md 1 0"],
    ],
    [
      "a file in a submodule that is not checked out",
      "mkdir lib; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm link",
      "echo a > lib/new",
      ["added lib/new 1 0"],
    ],
    [
      "a nested repository with no commit",
      "git init -q inner; echo a > inner/a",
      "echo b >> inner/a; echo c > c",
      ["added c 1 0", "modified inner/a 1 0"],
    ],
    [
      "a repository that the agent makes",
      "true",
      "git init -q made; echo b > made/.gitignore; echo a > made/b",
      ["added made/.gitignore 1 0"],
    ],
    [
      "a nested repository that the agent deletes",
      "git init -q inner; echo a > inner/a",
      "rm -rf inner",
      ["deleted inner/a 0 1"],
    ],
    ["a file that cannot be read", "echo a > locked; chmod 0 locked", "echo a > new", ["added new 1 0"]],
  ])("exact with %s", async ([, setup, script, expected]) => {
    expect((await changesOf(setup, script)).listed).toEqual(expected);
  });

  test("changes are unknown, never none, once the commit that the run began on is purged", async () => {
    const lab = await agyLab(obey);
    const purge = "git commit -qa --amend -m new; git reflog expire --expire=all --all; git gc -q --prune=now";

    expect(await lab.run([`echo more >> README.md; ${purge}`])).toMatchObject({
      changes: null,
      warnings: [expect.stringContaining("changes are unknown")],
    });
  });

  test("a huge file is listed without being read or stored", async () => {
    const fill = (name) => `dd if=/dev/urandom of=${name} bs=1048576 count=20 2>/dev/null`;
    const { lab, listed } = await changesOf(
      `${fill("idle")}; ${fill("grown")}`,
      `echo a >> grown; ${fill("new")}; ${fill("README.md")}`,
    );

    expect(listed).toEqual(["modified README.md null null", "modified grown null null", "added new null null"]);
    expect(Number.parseInt(lab.sh('du -sk "$ERRAND_HOME"'), 10)).toBeLessThan(2000);
  });

  test("ignored files, hooks and git's config are warned of", async () => {
    const { receipt, listed } = await changesOf(
      `echo .env > .gitignore; ${COMMIT}; echo a > .env`,
      "echo b >> .env; git config a.b c; touch .git/hooks/pre-push",
    );

    expect(listed).toEqual([]);
    expect(receipt.warnings).toEqual([
      expect.stringContaining(".env"),
      expect.stringContaining("config, hooks/pre-push"),
    ]);
  });

  test("no filter, hook or monitor of the repository's is run", async () => {
    const setup = `echo '* filter=mark' > .gitattributes; ${COMMIT}
      git config filter.mark.clean 'touch ../ran; cat'; git config core.fsmonitor 'touch ../ran; false'
      printf '#!/bin/sh\\ntouch ../ran\\n' > .git/hooks/post-index-change; chmod +x .git/hooks/post-index-change`;
    const { lab, listed } = await changesOf(setup, "echo a >> README.md");

    expect([listed, lab.exists("../ran")]).toEqual([["modified README.md 1 0"], false]);
  });

  test("from a subfolder or a linked worktree, paths start at the repository's top", async () => {
    const { lab, receipt, listed } = await changesOf(
      "git worktree add -q ../linked; mkdir ../linked/sub",
      "echo a > a; echo b > ../b",
      { args: ["-C", "../linked/sub"] },
    );

    expect(listed).toEqual(["added b 1 0", "added sub/a 1 0"]);
    expect(receipt.workspace).toEqual({
      path: lab.path("../linked/sub"),
      root: lab.path("../linked"),
      worktree: false,
    });
  });

  test("a workspace that the repository around it ignores is still watched", async () => {
    const { listed } = await changesOf(
      `echo scratch > .gitignore; ${COMMIT}; mkdir scratch; echo a > scratch/a`,
      "echo b >> a",
      { args: ["-C", "scratch"] },
    );

    expect(listed).toEqual(["modified scratch/a 1 0"]);
  });
});

describe("in a plain folder", () => {
  test("changes are exact, and nothing is left in it", async () => {
    const setup =
      "seq 20 > moved; echo aaa > same-size; echo a > gone; echo a > touched; echo '*' > .gitignore; git init -q project; echo a > project/a";
    const script =
      "mv moved renamed; echo bbb > same-size; rm gone; touch touched; mkdir d; echo new > d/new; echo b >> project/a";
    const { lab, listed } = await changesOf(setup, script, { git: false });

    expect(listed).toEqual([
      "added d/new 1 0",
      "deleted gone 0 1",
      "modified project/a 1 0",
      "renamed moved > renamed 0 0",
      "modified same-size 1 1",
    ]);
    expect(lab.exists(".git")).toBe(false);
  });

  test("without git, the files are still named", async () => {
    const lab = await agyLab(({ fs, end }) => fs.writeFileSync("new", "a") || fs.rmSync("old") || end(), {
      git: false,
    });
    lab.write("old", "a");
    const { changes } = await lab.run(["task"], { env: { PATH: lab.bin } });

    expect(changes).toEqual([
      { path: "new", status: "added", added: null, removed: null },
      { path: "old", status: "deleted", added: null, removed: null },
    ]);
  });

  test.for([false, true])("errand's own state is no change, though it lies inside (git: %s)", async (git) => {
    const lab = await agyLab(obey, { git });
    const { changes, warnings } = await lab.run(["echo a > a"], {
      env: { ERRAND_HOME: ".errand", ERRAND_AGENT: "agy" },
    });

    expect([changes.map(({ path }) => path), warnings]).toEqual([["a"], []]);
  });
});

test("runs that overlapped name each other, and a later one names neither", async () => {
  const lab = await agyLab(obey);
  lab.sh("mkdir sub");
  const slow = await lab.detach(["touch ../begun; until test -e ../go; do sleep 0.05; done"]);
  await expect.poll(() => lab.exists("../begun"), { timeout: 30_000 }).toBe(true);
  const quick = await lab.run(["-C", "sub", "echo a > a"]);
  lab.write("../go", "");

  expect(quick.warnings).toEqual([expect.stringContaining(slow)]);
  expect(await lab.json(["wait", slow])).toMatchObject({
    changes: [{ path: "sub/a" }],
    warnings: [expect.stringContaining(quick.run)],
  });
  expect((await lab.run(["true"])).warnings).toEqual([]);
});
