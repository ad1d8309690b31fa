import { describe, expect, test } from "vitest";
import { needs } from "../lab/testing.ts";
import { FILES, PURGE, workLab } from "./helpers.ts";

const paths = ({ changes }) => changes.map(({ path }) => path);

/** Has the agent do `script`, and checks that apply gives what the script gives, and undo every byte as it was. */
async function expectRoundTrip(lab, flags, script, expected) {
  const before = lab.sh(FILES);
  const after = lab.sh(`cp -a . ../expected; cd ../expected; ${script}; ${FILES}`);
  const receipt = await lab.run([...flags, script]);
  expect(receipt).toMatchObject({ outcome: "completed", changes: expected, warnings: [] });
  expect(await lab.json(["diff", "last"])).toMatchObject({ changes: expected, leftOut: [] });
  await lab.errand(["apply", "last"]);
  expect(lab.sh(FILES)).toBe(after);
  expect(await lab.json(["undo", "last", "--yes"])).toMatchObject({ code: 0 });
  expect(lab.sh(FILES)).toBe(before);
}

const PLACES = [[["-w"]], [[]]];

describe("a worktree", () => {
  test("puts nothing of the user's in their repository, so an agent's branch holds only what it committed", async () => {
    const lab = await workLab("git init -q --bare ../remote; git remote add origin ../remote; echo canary > .env");
    lab.sh("echo mine >> lines; git stash -q; echo mine >> lines");
    const state = () => lab.sh("git for-each-ref; cat .git/config; git stash list; git count-objects -v");
    const before = state();
    await lab.run(["-w", "echo more >> a"]);
    await lab.prune("--force");
    expect(state()).toBe(before);

    const push = `git push -q ${lab.path("../remote")} fix`;
    await lab.run(["-w", `git switch -qc fix; echo more >> a; git commit -qm fix a; ${push}`]);
    expect(lab.sh("git diff --name-only main fix")).toBe("a\n");
    for (const repository of [".git", "../remote"])
      expect(lab.sh(`git --git-dir ${repository} cat-file --batch-all-objects --batch`)).not.toContain("canary");
  });

  test("that is made from a hook does not lead the agent's git to the user's commit", async () => {
    const lab = await workLab("git worktree add -q ../linked");
    lab.write(".git/hooks/pre-commit", "#!/bin/sh\nerrand run -w 'echo x > theirs; git add -A' >&2\n");
    lab.sh("chmod +x .git/hooks/pre-commit; cd ../linked; echo mine >> a; git commit -qam mine");

    expect(lab.sh("git -C ../linked show --format= --name-only")).toBe("a\n");
    expect(paths(await lab.json(["diff", "last"], { cwd: lab.path("../linked") }))).toEqual(["theirs"]);
  });

  test("says what a run changed in the repository that it shares, and each way back works", async () => {
    const lab = await workLab("git branch old; git tag 'v$1'; echo mine >> a; git stash -q");
    const state = () =>
      lab.sh("git for-each-ref refs/heads refs/tags; git rev-parse stash; cat .git/config; ls .git/hooks");
    const before = state();
    const { warnings } = await lab.run([
      "-w",
      `git commit -q --allow-empty -m x; git branch -qf old; git branch new; git tag -d 'v$1'; git stash drop -q
       git config alias.x y; touch "$(git rev-parse --git-path hooks)/pre-push"`,
    ]);
    const told = warnings.filter((warning) => warning.startsWith("In your repository"));

    expect(told).toHaveLength(6);
    for (const warning of told) {
      const [, what, wayBack] = /repository, (\S+) .* back, (.*)\.$/.exec(warning);
      const copy = /^copy (\S+) over it/.exec(wayBack);
      lab.sh(copy ? `cp ${copy[1]} ${what}` : wayBack === "delete it" ? `rm ${what}` : /`(.*)`/.exec(wayBack)[1]);
    }
    expect(state()).toBe(before);
  });

  test("gets no link or pointer that leads back to the user's files", async () => {
    const lab =
      await workLab(`printf 'modules\\n.env\\n' > .gitignore; echo secret > ../real.env; ln -s ../real.env .env
      mkdir -p modules/clone; ln -s "$PWD/sub" modules/sub; ln -s ../a modules/a; ln -s "$PWD/lines" untracked
      echo "gitdir: $PWD/.git" > modules/clone/.git; mkfifo modules/pipe`);
    lab.configure({ agent: "agy", worktreeCopy: ["modules", ".env"] });
    const before = lab.sh(`${FILES} ../real.env`);
    const receipt = await lab.run([
      "-w",
      "echo x | tee -a modules/sub/b modules/a untracked .env; ls -A modules/clone",
    ]);

    expect([receipt.answer, paths(receipt)]).toEqual(["x\n", ["a", "lines", "sub/b"]]);
    expect(paths(await lab.json(["diff", "last"]))).toEqual(["a", "lines", "sub/b"]);
    expect(lab.sh(`${FILES} ../real.env`)).toBe(before);
  });
});

describe("a sparse checkout", () => {
  const SPARSE = "mkdir other; seq 5 > other/c; git add -A; git commit -qm other; git sparse-checkout set sub";

  test.for(PLACES)("works from run to undo: %j", async ([flags]) => {
    await expectRoundTrip(await workLab(SPARSE), flags, "echo more >> sub/b", [{ path: "sub/b" }]);
  });

  test("can be widened and narrowed by the agent, whose commit deletes nothing", async () => {
    const lab = await workLab(SPARSE);
    const script = "git sparse-checkout set other; echo 6 >> other/c; git switch -qc fix; git commit -qam fix";

    expect((await lab.run(["-w", script])).changes).toMatchObject([{ path: "other/c", status: "modified", added: 1 }]);
    expect(lab.sh("git diff --name-only main fix")).toBe("other/c\n");
    await lab.errand(["apply", "last"]);
    expect(lab.sh("git status --porcelain; git sparse-checkout list")).toBe(" M other/c\nsub\n");
    await lab.errand(["undo", "last"]);
    expect(lab.sh("git status --porcelain")).toBe("");
  });

  test("refuses a deletion outside it, with the remedy", async () => {
    const lab = await workLab(SPARSE);
    await lab.run(["-w", "git sparse-checkout add other; rm other/c"]);

    expect((await lab.json(["apply", "last"])).error.remedy).toContain("sparse-checkout add");
    lab.sh("git sparse-checkout add other");
    expect((await lab.json(["apply", "last"])).changes).toMatchObject([{ path: "other/c", status: "deleted" }]);
  });
});

describe.for([
  ["git-lfs", "git lfs install --local; git lfs track '*.dat'"],
  ["git-crypt", "git-crypt init; echo '*.dat filter=git-crypt diff=git-crypt' > .gitattributes"],
  [
    "tr",
    "for way in clean smudge; do git config filter.rot.$way 'tr 0-9 5-90-4'; done; echo '*.dat filter=rot' > .gitattributes",
  ],
])("files with the filter %s", ([program, setup]) => {
  // Files as old as their index are read again whatever git remembers, which would hide a fault.
  const COMMIT = `${setup}; for name in edited gone touched staged; do seq 9 > $name.dat; echo $name >> $name.dat; done
    touch -t 202001010000 *.dat; git add -A; git commit -qm filtered
    echo mine >> staged.dat; touch -t 202001010000 staged.dat; git add staged.dat`;

  test.for(PLACES)("work from run to undo: %j", async ([flags], context) => {
    needs(context, program);
    const lab = await workLab(COMMIT);
    const script = `git status -s >/dev/null; echo 10 >> edited.dat; echo 10 >> staged.dat
      rm gone.dat; touch touched.dat; echo new > new.dat`;

    await expectRoundTrip(lab, flags, script, [
      { path: "edited.dat", added: 1, removed: 0 },
      { path: "gone.dat", status: "deleted", removed: 10 },
      { path: "new.dat", status: "added" },
      { path: "staged.dat", added: 1, removed: 0 },
    ]);
  });

  test("are merged with the user's own edit", async (context) => {
    needs(context, program);
    const lab = await workLab(COMMIT);
    await lab.run(["-w", "sed -i s/^2$/two/ edited.dat; git commit -qam two"]);
    lab.sh("sed -i s/^8$/eight/ edited.dat; git commit -qam eight");
    await lab.errand(["apply", "last"]);

    expect(lab.read("edited.dat")).toMatch(/^1\ntwo\n.*eight/s);
  });
});

describe("a submodule", () => {
  const SUBMODULE = `git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library lib
    git commit -qm lib; echo mine >> lib/lines; git init -q inner; echo c > inner/c`;

  test.for(PLACES)("and a nested repository work from run to undo: %j", async ([flags]) => {
    const lab = await workLab(SUBMODULE);
    const script = "echo more >> a; grep -q mine lib/lines && echo more >> lib/lines; rm lib/a; echo d >> inner/c";

    await expectRoundTrip(lab, flags, script, [
      { path: "a" },
      { path: "inner/c" },
      { path: "lib/a" },
      { path: "lib/lines", added: 1 },
    ]);
  });

  test("is a repository of its own in a worktree, in which git cannot disturb the user's", async () => {
    const lab = await workLab(SUBMODULE);
    const state = () => lab.sh("cat .git/modules/lib/config; git -C lib worktree list; git -C lib status -sb");
    const before = state();
    const script =
      "git status -s; git submodule -q update --init; cd lib; git status -s; echo x > x; git add x; git commit -qm x";

    expect((await lab.run(["-w", script])).answer).toBe(" m lib\n?? inner/\n M lines\n");
    expect(state()).toBe(before);
    expect(paths(await lab.json(["apply", "last"]))).toEqual(["lib/x"]);
    expect((await lab.prune()).sessions).toHaveLength(1);
  });
});

describe("recorded work", () => {
  const REWRITE = `git add -A; git commit -q --amend -m new; ${PURGE}`;

  test.for([
    ["afterwards", "", REWRITE],
    ["during the run", `git commit -qam theirs; ${PURGE}`, "true"],
  ])("brings back a staged edit that git purged %s", async ([, during, after]) => {
    const lab = await workLab("echo staged >> a; touch -t 202001010000 a; git add a");
    await lab.run([`echo theirs > a; ${during}`]);
    lab.sh(after);
    await lab.errand(["undo", "last", "--yes"]);

    expect(lab.read("a")).toBe("a\nstaged\n");
  });

  test("outlasts the commit that its worktree began on", async () => {
    const lab = await workLab("echo mine >> lines");
    const { session } = await lab.run([
      "-w",
      "echo more >> a; git checkout -q --orphan work; git rm -rq --cached sub; git commit -qm x",
    ]);
    lab.sh(`echo other > sub/b; ${REWRITE}`);

    expect(paths(await lab.json(["diff", "last"]))).toEqual(["a"]);
    expect(paths(await lab.json(["apply", "last"]))).toEqual(["a"]);
    await lab.run(["-s", session, "echo again >> sub/b"]);
    expect((await lab.json(["apply", "last"])).error).toMatchObject({
      code: expect.stringMatching(/not_found|conflict/),
      message: expect.stringContaining("sub/b"),
    });
  });

  test.for([
    ["the repository is renamed", ".", "mv ../work ../moved", "../moved"],
    ["the repository is moved to another disk", ".", "cp -a ../work ../moved; rm -rf ../work", "../moved"],
    ["the worktree's folder is deleted", ".", `rm -rf "$ERRAND_HOME"/worktrees/*; git worktree prune; ${PURGE}`, "."],
    ["the linked worktree that it began in is removed", "../linked", "git worktree remove ../linked", "."],
  ])("applies, and is kept until then, after %s", async ([, from, loss, to]) => {
    const lab = await workLab("git worktree add -q ../linked");
    const { run, session } = await lab.run(["-w", "echo more >> a; rm lines"], { cwd: lab.path(from) });
    lab.sh(loss);
    const there = { cwd: lab.path(to) };
    const prune = () => lab.json(["prune", "--older-than", "0"], there);

    expect((await prune()).kept).toEqual([session]);
    expect(paths(await lab.json(["diff", run], { cwd: lab.home }))).toEqual(["a", "lines"]);
    expect(paths(await lab.json(["apply", "last"], there))).toEqual(["a", "lines"]);
    expect(lab.read(`${to}/a`)).toBe("a\nmore\n");
    expect((await prune()).sessions).toEqual([session]);
    expect(lab.sh("git worktree list", there)).not.toContain(session);
  });

  test("is undone in a repository that was renamed, and never in another", async () => {
    const lab = await workLab();
    const { run } = await lab.run(["echo more >> a"]);
    lab.sh("mv ../work ../moved; git init -q ../other");

    expect((await lab.json(["undo", run, "-y"], { cwd: lab.path("../other") })).error.remedy).toContain(
      "its new place",
    );
    await lab.errand(["undo", run, "-y"], { cwd: lab.path("../moved") });
    expect(lab.read("../moved/a")).toBe("a\n");
  });
});
