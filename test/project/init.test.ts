import { expect, test } from "vitest";
import { obey } from "../lab/agy.ts";
import { agyLab, needsConfinement } from "../lab/testing.ts";

const PACKAGE = { "package.json": { scripts: { test: "node --test", lint: "eslint" } } };
const NPM = ["registry.npmjs.org"];
const PYPI = ["pypi.org", "files.pythonhosted.org"];

const STACKS = [
  [
    {
      ...PACKAGE,
      "package-lock.json": "{}",
      "../home/.npmrc": "registry=https://me:pass@npm.corp.test/\r\n@own:registry=http://localhost:4873\r\n",
    },
    {
      setup: "npm ci",
      test: "npm test",
      checks: { lint: "npm run lint" },
      allowHosts: ["npm.corp.test", "localhost:4873"],
    },
  ],
  [
    { ...PACKAGE, "pnpm-lock.yaml": "" },
    { setup: "pnpm install --frozen-lockfile", test: "pnpm test", allowHosts: NPM },
  ],
  [
    { ...PACKAGE, "yarn.lock": "", ".yarnrc.yml": 'npmRegistryServer: "https://yarn.corp.test"\n' },
    { setup: "yarn install --immutable", test: "yarn test", allowHosts: ["yarn.corp.test"] },
  ],
  [
    { ...PACKAGE, "bun.lock": "", "bunfig.toml": '[install]\nregistry = { url = "https://bun.corp.test" }\n' },
    { setup: "bun install --frozen-lockfile", test: "bun run test", allowHosts: ["bun.corp.test"] },
  ],
  [
    {
      "uv.lock": "",
      "pyproject.toml":
        '[dependency-groups]\ndev = ["pytest"]\n[[tool.uv.index]]\nurl = "https://uv.corp.test/simple"\n',
    },
    { setup: "uv sync --locked", test: "uv run pytest", allowHosts: [...PYPI, "uv.corp.test"] },
  ],
  [
    {
      "pyproject.toml":
        '[tool.poetry.group.dev.dependencies]\npytest = "*"\n[[tool.poetry.source]]\nurl = "https://poetry.corp.test"\n',
    },
    { setup: "poetry install", test: "poetry run pytest", allowHosts: ["poetry.corp.test"] },
  ],
  [
    {
      "requirements.txt": "pytest\n",
      "../home/.config/pip/pip.conf": "[global]\nindex-url = https://pip.corp.test/simple\n",
    },
    {
      setup: "python3 -m venv .venv && .venv/bin/python -m pip install -r requirements.txt pytest",
      test: ".venv/bin/python -m pytest",
      allowHosts: ["pip.corp.test"],
    },
  ],
  [
    {
      "Cargo.toml": "",
      ".cargo/config.toml":
        '[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+https://crates.corp.test/"\n',
    },
    { test: "cargo test", allowHosts: ["crates.corp.test"] },
  ],
  [
    { "go.mod": "", Makefile: "test:\n" },
    { test: "go test ./...", allowHosts: ["proxy.golang.org", "sum.golang.org"] },
  ],
  [{ Makefile: "all:\ncheck: all\n" }, { test: "make check", allowHosts: [] }],
];

test("init proposes each stack's commands, with the hosts that its package manager is set to use", async (context) => {
  needsConfinement(context);
  const lab = await agyLab(obey, { sandbox: true });
  delete lab.env.npm_config_registry;
  for (const [files, expected] of STACKS) {
    for (const [name, content] of Object.entries(files)) lab.write(name, content);
    const { settings, trusted } = await lab.json(["init", "--yes"]);

    expect({ ...settings, trusted }).toMatchObject({ ...expected, posture: "confined", trusted: true });
    lab.sh(`rm .errand.json ${Object.keys(files).join(" ")}`);
  }
});

test("without a sandbox or a test, init says so, and it never replaces a file", async () => {
  const lab = await agyLab(obey);
  lab.write("package.json", { scripts: { test: 'echo "Error: no test specified" && exit 1' } });
  const { settings, warnings, content } = await lab.json(["init", "--yes"]);

  expect(settings).toEqual({ setup: "npm install --no-package-lock" });
  expect(warnings).toEqual([expect.stringContaining("No test command"), expect.stringContaining("cannot be confined")]);
  expect(await lab.json(["init", "--yes"])).toMatchObject({
    code: 2,
    error: { remedy: expect.stringContaining("errand trust") },
  });
  expect(lab.read(".errand.json")).toBe(content);
});
