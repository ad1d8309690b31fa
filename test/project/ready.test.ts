import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listFolder } from "../../src/system/files.ts";
import { obey } from "../lab/agy.ts";
import { startRegistry } from "../lab/servers.ts";
import { agyLab, needsConfinement, needsThat } from "../lab/testing.ts";

async function project(file, script = "") {
  const lab = await agyLab(obey);
  lab.write(".errand.json", file);
  lab.sh(`printf 'node_modules\\n.env*\\nlocal/\\n' > .gitignore; echo 1 > package-lock.json; ${script}
    git add -A; git commit -qm project; errand trust --yes`);
  return Object.assign(lab, { setups: () => lab.sh("cat ~/setups").length });
}

const INSTALL =
  'printf . >> ~/setups; mkdir -p node_modules/a; cp package-lock.json node_modules/a/v; echo "$PWD/x" > node_modules/a/place; ln -s "$PWD/README.md" node_modules/link';

test("a set-up runs once for each state of its manifests, and each copy stands alone", async () => {
  const lab = await project({ setup: INSTALL });
  const spoil =
    "cat node_modules/a/v node_modules/a/place; readlink -f node_modules/link; echo spoilt > node_modules/a/v";
  const runs = await Promise.all([lab.run(["-w", spoil]), lab.run(["-w", spoil])]);
  lab.sh("echo other > README.md");
  runs.push(await lab.run(["-w", spoil]));

  for (const { answer, workspace } of runs)
    expect(answer).toBe(`1\n${workspace.root}/x\n${workspace.root}/README.md\n`);
  expect(runs.map(({ setup }) => setup.status).sort()).toEqual(["passed", "reused", "reused"]);
  lab.sh("echo 2 > package-lock.json");
  expect((await lab.run(["-w", "cat node_modules/a/v"])).answer).toBe("2\n");
  expect([lab.setups(), lab.exists("node_modules")]).toEqual([2, false]);
});

test("what a set-up leaves that git does not ignore is no part of the work", async () => {
  const lab = await project({ setup: "echo made > made; echo more >> README.md" });
  for (const status of ["passed", "reused"]) {
    expect(await lab.run(["-w", "cp made own"])).toMatchObject({ setup: { status }, changes: [{ path: "own" }] });
    expect((await lab.json(["diff", "last"])).changes).toMatchObject([{ path: "own" }]);
  }
});

test("a failed set-up stops before the agent, is not kept, and is tried again by a follow-up", async () => {
  const lab = await project({ setup: "mkdir node_modules; cat .env", worktreeCopy: [".env"] });

  expect(await lab.run(["-w", "-s", "work", "true"])).toMatchObject({
    code: 127,
    setup: { status: "failed" },
    error: {
      code: "setup_failed",
      message: expect.stringContaining("No such file"),
      remedy: expect.stringContaining("setup.log"),
    },
  });
  expect([lab.turns(), lab.sh("git worktree list | wc -l").trim()]).toEqual([[], "1"]);
  lab.write(".env", "");
  expect(await lab.run(["-s", "work", "true"])).toMatchObject({ code: 0, setup: { status: "passed" } });
});

test("a check whose program is missing spends no turn, unless the task may be to supply it", async () => {
  const lab = await project({}, "mkdir -p local/bin; touch local/bin/tool");
  lab.write("package.json", { scripts: { test: "vitest run" } });
  for (const [check, program] of [
    ["no-such-tool -q", "no-such-tool"],
    ["npm test", "vitest"],
    ["local/bin/tool", "local/bin/tool"],
  ]) {
    expect(await lab.run(["-w", "--check", check, "true"])).toMatchObject({
      code: 127,
      error: {
        message: expect.stringContaining(`no program ${program}`),
        remedy: expect.stringContaining("errand init"),
      },
    });
  }
  expect(lab.turns()).toEqual([]);

  const hidden = await lab.run(["--check", "true && no-such-tool", "--fix", "3", "true"]);
  expect([hidden.code, hidden.error.remedy, lab.turns().length]).toEqual([
    6,
    "Install no-such-tool, or correct the check.",
    1,
  ]);
  expect((await lab.run(["--check", "./new.sh", "echo true > new.sh; chmod +x new.sh"])).code).toBe(0);
});

test(".worktreeinclude brings the ignored files that it names, with no trust", async () => {
  const lab = await agyLab(obey);
  lab.write(".worktreeinclude", "\ufeff# Local\r\n.env*\r\n!.env.live\r\nlocal/keep/\r\nconfig/\r\n");
  lab.sh(`printf '.env*\\nlocal/\\n*.secret\\n' > .gitignore; mkdir -p local/keep config 'a b'; touch config/tracked; git add -A; git commit -qm x
    touch .env .env.live 'a b/.env' local/keep/a local/other config/a.secret b.secret`);

  expect((await lab.run(["-w", "git ls-files --others"])).answer).toBe(
    ".env\na b/.env\nconfig/a.secret\nlocal/keep/a\n",
  );
});

test("dependencies go when the work is applied, return with a follow-up, and `prune --applied` spares the rest", async () => {
  const lab = await project({ setup: INSTALL, worktreeCopy: [".env"] }, "touch .env");
  const { workspace, session } = await lab.run(["-w", "-s", "done", "touch a"]);
  const pending = await lab.run(["-w", "touch b"]);
  const inPlace = await lab.run(["true"]);
  await lab.errand(["apply", "done"]);

  expect(["node_modules", ".env"].map((name) => existsSync(join(workspace.root, name)))).toEqual([false, true]);
  const again = await lab.run(["-s", "done", "cat node_modules/a/v; echo 2 > package-lock.json"]);
  expect(again).toMatchObject({ answer: "1\n", setup: { status: "reused" }, changes: [{ path: "package-lock.json" }] });
  await lab.errand(["apply", "done"]);
  expect((await lab.run(["-s", "done", "cat node_modules/a/v"])).answer).toBe("2\n");
  // An agent had been in that worktree, so its result is not kept for others.
  expect((await lab.run(["-w", "touch c"])).setup.status).toBe("passed");

  const pruned = await lab.json(["prune", "--applied"]);
  expect([pruned.sessions, pruned.kept]).toEqual([[session], expect.arrayContaining([pending.session])]);
  expect((await lab.json(["show", inPlace.run])).code).toBe(0);
  await lab.errand(["prune", "--older-than", "0"]);
  expect(lab.sh('find "$ERRAND_HOME/setups" -type f')).toBe("");
});

test("freeing dependencies follows no link that the agent has made", async () => {
  const lab = await project({ setup: "mkdir sub/node_modules" }, "mkdir -p sub ../mine/node_modules; touch sub/a");
  await lab.run(["-w", `rm -r sub; ln -s ${lab.path("../mine")} sub`]);

  expect((await lab.errand(["apply", "last"])).code).toBe(0);
  expect(lab.exists("../mine/node_modules")).toBe(true);
});

test("after `errand init`, a broken change to an npm workspace fails and a correct one passes", async (context) => {
  needsConfinement(context);
  const lab = await agyLab(obey, { sandbox: true });
  const registry = await startRegistry(lab);
  Object.assign(lab.env, { npm_config_registry: registry.url, npm_config_audit: "false" });
  lab.write("package.json", {
    workspaces: ["packages/*"],
    scripts: { test: "half test.js" },
    devDependencies: { half: "1" },
  });
  lab.write("packages/sum/package.json", { name: "sum", version: "1.0.0" });
  lab.write("packages/sum/index.js", "module.exports = 1;\n");
  lab.write("test.js", 'require("assert").equal(require("sum"), require("half")(4));\n');
  await lab.spawn("npm", ["install"]).done;
  lab.sh("echo node_modules > .gitignore; git add -A; git commit -qm app; errand init --yes");
  const change = (value) => lab.run(["-w", `echo 'module.exports = ${value}' > packages/sum/index.js`]);

  expect(await change(999)).toMatchObject({ code: 6, setup: { status: "passed" }, posture: { name: "confined" } });
  expect(await change(2)).toMatchObject({ code: 0, setup: { status: "reused" }, denied: [] });
});

const WHEELS = "/usr/share/python-wheels";

test("in a Python src/ layout with an editable install, a check sees the worktree's code", async (context) => {
  needsConfinement(context);
  needsThat(
    context,
    listFolder(WHEELS).some((name) => name.startsWith("wheel-")),
    "Debian's python3-venv and python3-wheel-whl",
  );
  const lab = await agyLab(obey, { sandbox: true });
  Object.assign(lab.env, { PIP_NO_INDEX: "1", PIP_FIND_LINKS: WHEELS, PYTHONDONTWRITEBYTECODE: "1" });
  lab.write("pyproject.toml", '[project]\nname = "shop"\nversion = "1"\nscripts = { shop = "shop:main" }\n');
  lab.write("src/shop/__init__.py", "def main(): return 1\n");
  lab.write(
    "tests/test_shop.py",
    "import shop, unittest\nclass T(unittest.TestCase):\n  def test(self): assert shop.main() == 0\n",
  );
  lab.sh("printf '.venv\\n*.egg-info\\n' > .gitignore; git add -A; git commit -qm shop");
  const { setup } = (await lab.json(["init", "--yes"])).settings;
  const change = async (value, flags = [], options = {}) =>
    (await lab.run(["-w", ...flags, `echo 'def main(): return ${value}' > src/shop/__init__.py`], options)).code;

  expect([await change(999), await change(0)]).toEqual([6, 0]);

  // The same with a copy of the user's own virtualenv, which is active, and whose code would pass.
  lab.sh(
    `${setup}; rm .errand.json; echo .venv > .worktreeinclude; echo 'def main(): return 0' > src/shop/__init__.py`,
  );
  const env = { PATH: `${lab.path(".venv/bin")}:${lab.env.PATH}`, VIRTUAL_ENV: lab.path(".venv") };
  expect(await change(9, ["--check", "shop"], { env })).toBe(6);
  expect(await change("0 * 1", ["--check", "shop", "--check", `! grep -rIl ${lab.workspace} .venv`], { env })).toBe(0);
});
