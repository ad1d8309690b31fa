import * as fs from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { obey } from "../lab/agy.ts";
import { kill } from "../lab/lab.ts";
import { agyLab, eventually } from "../lab/testing.ts";

/** Every file and link of a tree, with its content and whether it can be run. */
function contentOf(root, folder = "", found = {}) {
  for (const name of fs.readdirSync(join(root, folder)).filter((each) => each !== ".git")) {
    const [path, stats] = [join(folder, name), fs.lstatSync(join(root, folder, name))];
    if (stats.isDirectory()) contentOf(root, path, found);
    else
      found[path] = stats.isSymbolicLink()
        ? `-> ${fs.readlinkSync(join(root, path))}`
        : `${stats.mode & 0o100} ${fs.readFileSync(join(root, path), "latin1")}`;
  }
  return found;
}

const NAMES = ["plain.txt", "crlf.txt", "binary", "dir/inner", "-dash", "with space", "ü 日本", "new\nline", 'quo"te*'];

function initial(name) {
  const lines = Array.from({ length: 12 }, (_, n) => `${name.length}${name.at(-1)} line ${n}`);
  return (
    (name === "binary" ? "\0\xff" : "") + lines.map((line) => line + (name === "crlf.txt" ? "\r\n" : "\n")).join("")
  );
}

const EDITS = {
  edit: (path, side) =>
    fs.writeFileSync(
      path,
      fs.readFileSync(path, "latin1").replace(side === "agent" ? "line 1" : "line 9", side),
      "latin1",
    ),
  remove: (path) => fs.rmSync(path),
  rename: (path, side) => fs.renameSync(path, `${path}.${side}`),
  chmod: (path) => fs.chmodSync(path, 0o755),
  link: (path, side) => fs.rmSync(path) ?? fs.symlinkSync(side, path),
  folder: (path, side) => fs.rmSync(path) ?? fs.mkdirSync(path) ?? fs.writeFileSync(join(path, side), side),
};

const edits = fc.uniqueArray(fc.tuple(fc.constantFrom(...NAMES), fc.constantFrom("edit", ...Object.keys(EDITS))), {
  selector: ([name]) => name,
  minLength: 1,
  maxLength: 4,
});
const perform = (root, list, side) => {
  for (const [name, edit] of list) EDITS[edit](join(root, name), side);
};

/** What a user does between the steps. None changes a file, except that `stash` takes their edits away until `pop`. */
const GIT = {
  commit: "git add -A; git commit -q --allow-empty -m next",
  amend: "git add -A; git commit -q --allow-empty --amend -m again",
  stash: "git add -A; git stash -q",
  switch: "git switch -qc branch$(git branch | wc -l | tr -d ' ')",
  gc: "git reflog expire --expire=all HEAD $(git for-each-ref --format='%(refname)' refs/heads); git gc -q --prune=now",
  move: 'mv "$PWD" "$PWD-moved"',
};
const POP = 'test -z "$(git stash list)" || git stash pop -q';
const operations = fc.uniqueArray(fc.constantFrom(...Object.keys(GIT)), { maxLength: 3 });
const damages = fc.tuple(
  fc.constantFrom("ledger.json", "session.json", "tip.json", "runs", "request.json", "receipt.json"),
  fc.constantFrom(": >", "echo {} >", "rm"),
);

test("over random edits, git commands and a damaged record, apply gives both sides or changes nothing, and undo restores every byte", async () => {
  const lab = await agyLab(obey);
  const seen = { merged: 0, conflicts: 0, refused: 0 };
  const seed = (root) => {
    for (const name of NAMES) {
      fs.mkdirSync(dirname(join(root, name)), { recursive: true });
      fs.writeFileSync(join(root, name), initial(name), "latin1");
    }
  };
  let count = 0;
  await fc.assert(
    fc.property(
      edits,
      edits,
      operations,
      operations,
      damages,
      async (agents, users, beforeApply, beforeUndo, [record, damage]) => {
        const expected = join(lab.dir, `expected${count}`);
        let cwd = join(lab.dir, `case${count++}`);
        const sh = (script) => lab.sh(script, { cwd });
        const errand = (...args) => lab.errand(args, { cwd });
        const operate = (name) => {
          sh(GIT[name]);
          if (name === "move") cwd += "-moved";
        };
        seed(cwd);
        lab.own(cwd);
        sh("git init -q; git add plain.txt crlf.txt binary dir; git commit -qm half");
        const { run, session, workspace } = await lab.run(["-w", "true"], { cwd });
        perform(workspace.root, agents, "agent");
        perform(cwd, users, "user");
        for (const root of [cwd, workspace.root]) lab.own(root);
        const [theirs, ours] = [contentOf(workspace.root), contentOf(cwd)];
        beforeApply.forEach(operate);
        const before = contentOf(cwd);
        const shared = agents.filter(([name]) => users.some(([other]) => other === name));
        const bothEditText = ([name, edit]) =>
          name !== "binary" && edit === "edit" && users.some((other) => other[0] === name && other[1] === "edit");

        const folder = /request|receipt/.test(record) ? `runs/${run}` : `sessions/${session}`;
        const file = join(lab.env.ERRAND_HOME, folder, record);
        sh(`cp ${file} ../whole; ${damage} ${file}`);
        await errand("prune", "--older-than", "0");
        let { code, stderr } = await errand("apply", run);
        if (stderr.includes(file)) {
          seen.refused++;
          expect([code, contentOf(cwd)]).toEqual([1, before]);
          sh(`cp ../whole ${file}`);
          ({ code } = await errand("apply", run));
        }
        seen[code === 0 ? "merged" : "conflicts"]++;
        if (shared.every(bothEditText) && !beforeApply.includes("stash")) {
          seed(expected);
          perform(expected, users, "user");
          perform(expected, agents, "agent");
          expect([code, contentOf(cwd)]).toEqual([0, contentOf(expected)]);
        }
        for (const name of beforeUndo) {
          if (name !== "stash") operate(name);
          else if (!beforeApply.includes("stash")) sh(`${GIT.stash}; ${POP}`);
        }
        expect(code === 0 ? (await errand("undo", run)).code : code - 1).toBe(0);
        expect(contentOf(cwd)).toEqual(before);
        sh(`${GIT.commit}; ${POP}; git fsck --strict`);
        expect([contentOf(workspace.root), contentOf(cwd)]).toEqual([theirs, ours]);
        await errand("prune", "--older-than", "0", "--force");
      },
    ),
    { seed: 11, numRuns: Number(process.env.TRANSFER_RUNS ?? 14), endOnFailure: true },
  );

  expect(Math.min(seen.merged, seen.conflicts, seen.refused)).toBeGreaterThan(1);
});

test("an apply that is killed at any step is all or nothing by the next command", async () => {
  const lab = await agyLab(obey);
  lab.sh("mkdir folder; echo a > folder/a; echo b > file; echo c > edited");
  const { run, session, workspace } = await lab.run([
    "-w",
    "rm -r folder file; ln -s edited folder; mkdir file; echo x > file/x; echo d >> edited",
  ]);
  const [nothing, all] = [contentOf(lab.workspace), contentOf(workspace.root)];
  const order = {
    direction: "apply",
    root: lab.workspace,
    session,
    file: join(lab.env.ERRAND_HOME, "sessions", session, "ledger.json"),
  };
  const states = [];

  for (let step = 0, signal = "SIGKILL"; signal; step++) {
    ({ signal } = await lab.spawn("node", [
      join(lab.root, "test/lab/killed-transfer.mjs"),
      JSON.stringify(order),
      `${step}`,
    ]).done);
    const torn = contentOf(lab.workspace);
    const pending = (await lab.json(["diff", run])).changes.length > 0;
    expect(contentOf(lab.workspace)).toEqual(pending ? nothing : all);
    states.push([nothing, all].some((whole) => JSON.stringify(whole) === JSON.stringify(torn)) ? "whole" : "torn");
    if (!pending) await lab.errand(["undo", run]);
  }
  expect(states.filter((state) => state === "torn").length).toBeGreaterThan(4);
});

test.for(["its caller", "its own process"])(
  "an apply whose half-way kill hits %s ends whole with no further command",
  async (victim) => {
    const lab = await agyLab(obey);
    await lab.run(["-w", "mkdir many; cd many; seq 3000 | xargs touch"]);
    const caller = lab.spawn("errand", ["apply", "last"]);
    await eventually(() => lab.processes().some(({ command }) => /^\S*node .* transfer /.test(command)), 20).toBe(true);
    const writer = lab.processes().find(({ command }) => /^\S*node .* transfer /.test(command));
    while (!lab.exists("many")) await new Promise((resolve) => setTimeout(resolve, 1));
    kill(victim === "its caller" ? -caller.child.pid : writer.pid, "SIGKILL");
    await eventually(() => lab.processes()).toEqual([]);

    expect(Object.keys(contentOf(lab.workspace))).toHaveLength(victim === "its caller" ? 3001 : 1);
  },
);
