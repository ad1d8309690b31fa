import { chmodSync, lstatSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { KEY } from "../lab/home.ts";
import { agyLab, expectNothingLeft, newLab } from "../lab/testing.ts";
import { hostLab, PLACES } from "./helpers.ts";

const STALE = ["/old/node", "/old/errand/bin/errand.cjs", "mcp"];
const OWN_SECRET = "a-secret-of-the-persons-own";
const [command, ...args] = STALE;
const servers = {
  mcpServers: { other: { command: "other-server" }, errand: { command, args, env: { MINE: OWN_SECRET } } },
};

/** A config with another server, and an old entry of errand's to which the person has added a variable. */
const LIVED_IN = {
  claude: servers,
  pi: servers,
  agy: servers,
  opencode: {
    mcp: {
      other: { type: "local", command: ["other-server"] },
      errand: { type: "local", command: STALE, environment: { MINE: OWN_SECRET } },
    },
  },
  codex: `[mcp_servers.other]
command = "other-server"

[mcp_servers.errand]
command = "${command}"
args = ${JSON.stringify(args)}
env = { MINE = "${OWN_SECRET}" }
`,
};

describe.for(Object.keys(PLACES))("%s", (host) => {
  const changes = ({ server, skill }) => [server.change, skill.change];

  test("is set up once, and --remove takes that back; a dry run of either changes nothing", async () => {
    const lab = await hostLab(host);
    const config = () => (lab.exists(lab.config) ? lab.read(lab.config) : "");
    const untouched = config();

    expect(changes(await lab.setup(["--dry-run"]))).toEqual(["added", "added"]);
    expect([config(), lab.exists(lab.skill)]).toEqual([untouched, false]);

    expect(await lab.setup()).toMatchObject({
      code: 0,
      server: { change: "added", config: lab.config, command: lab.launch },
      skill: { change: "added", path: lab.skill },
      warnings: [],
    });
    const registered = config();
    expect(registered).toContain(lab.launch[1]);
    expect(lab.read(join(lab.skill, "SKILL.md"))).toBe(lab.read(join(lab.root, "skills/errand/SKILL.md")));

    expect((await lab.errand(["setup", host])).stdout).toContain(`${host} is already set up.`);
    expect((await lab.errand(["setup", host, "--remove", "--dry-run"])).stdout).toContain("would be removed from");
    expect([config(), lab.exists(lab.skill)]).toEqual([registered, true]);

    expect(changes(await lab.setup(["--remove"]))).toEqual(["removed", "removed"]);
    expect([config().includes("errand.cjs"), lab.exists(lab.skill)]).toEqual([false, false]);
    expect(changes(await lab.setup(["--remove"]))).toEqual(["absent", "absent"]);
    await expectNothingLeft(lab);
  });

  test("has a stale entry updated through a link, and keeps the person's additions and other servers", async () => {
    const lab = await hostLab(host);
    const real = lab.write(join(lab.home, "dotfiles/config"), LIVED_IN[host]);
    lab.sh(`mkdir -p "$(dirname ${lab.config})" && ln -sf ${real} ${lab.config}`);

    const setup = await lab.setup();
    expect(setup.server).toMatchObject({ change: "updated", previous: STALE, command: lab.launch });
    expect(JSON.stringify(setup)).not.toContain(OWN_SECRET);
    expect(lab.read(real)).toContain(OWN_SECRET);
    expect(lab.read(real)).not.toContain("/old/");

    await lab.setup(["--remove"]);
    expect(lab.read(real)).toContain("other-server");
    expect(lab.read(real)).not.toContain("errand.cjs");
    expect(lstatSync(lab.config).isSymbolicLink()).toBe(true);
  });

  test("with a broken config gets an error that names the line and quotes nothing, and is left alone", async () => {
    const lab = await hostLab(host);
    const broken = host === "codex" ? `\nkey = = "${OWN_SECRET}"\n` : `{\n"key" "${OWN_SECRET}" }`;
    lab.write(lab.config, broken);

    const { code, error } = await lab.setup();
    expect([code, error.code]).toEqual([2, "bad_config"]);
    expect(error.message).toContain(lab.config);
    expect(error.message).toContain("line 2");
    expect(error.message).not.toContain(OWN_SECRET);
    expect([lab.read(lab.config), lab.exists(lab.skill)]).toEqual([broken, false]);
  });

  test("is an error when it is not installed", async () => {
    const lab = await newLab({ agents: [] });
    expect(await lab.json(["setup", host])).toMatchObject({ code: 127, error: { code: "not_installed" } });
    expect(lab.exists(join(lab.home, PLACES[host][1]))).toBe(false);
  });
});

test.for([
  ["claude", "CLAUDE_CONFIG_DIR", ".claude.json", "skills", ["mcp", "get", "errand"]],
  ["codex", "CODEX_HOME", "config.toml", "skills", ["mcp", "get", "errand"]],
  ["opencode", "XDG_CONFIG_HOME", "opencode/opencode.json", "opencode/skills", ["debug", "config"]],
  ["pi", "PI_CODING_AGENT_DIR", "mcp.json", "skills", ["mcp", "list"]],
])("%s is set up where %s says, and finds the server there", async ([host, variable, config, skills, listing]) => {
  const lab = await hostLab(host);
  const env = { [variable]: "moved here" };

  expect((await lab.setup([], { env })).server.config).toBe(lab.path(`moved here/${config}`));
  expect(lab.exists(`moved here/${skills}/errand/SKILL.md`)).toBe(true);
  const { stdout } = await lab.spawn(host, listing, { env: { [variable]: lab.path("moved here") } }).done;
  expect(stdout).toContain(lab.launch[1]);
});

test("the server gets --root, --tools and --allow only while the person gives them", async () => {
  const lab = await hostLab("pi");
  lab.write("a b/file", "");
  const options = ["--root", "a b", "--root", ".", "--tools", "core,agy", "--allow", "autonomous"];
  const registered = () => JSON.parse(lab.read(lab.config)).mcpServers.errand.args.slice(2);

  await lab.setup(options);
  expect(registered()).toEqual(options.with(1, lab.path("a b")).with(3, lab.workspace));
  expect((await lab.errand(["setup", "pi"])).stdout).toMatch(/was: .*--allow autonomous/);
  expect(registered()).toEqual([]);
});

test.for([
  [["--root", "missing"], "not a folder"],
  [["--root", "README.md"], "not a folder"],
  [["--root", "README.md/below"], "not a folder"],
  [["--tools", "everything"], "everything"],
  [["--allow", "edit"], "autonomous"],
  [["--remove", "--allow", "autonomous"], "cannot be used with"],
])("setup %j is wrong usage, and registers nothing", async ([options, message]) => {
  const lab = await hostLab("pi");
  expect(await lab.setup(options)).toMatchObject({ code: 2, error: { message: expect.stringContaining(message) } });
  expect(lab.exists(lab.config)).toBe(false);
});

test("codex is given the names of variables and never a value, and keeps its comments and own names", async () => {
  const lab = await hostLab("codex");
  const original = `# My settings\n${lab.read(lab.config)}\n[mcp_servers.other] # mine\ncommand = "x" # too\n`;
  lab.write(lab.config, original);

  const { forwards } = (await lab.setup([], { env: { UNRELATED_TOKEN: "x", CODEX_THREAD_ID: "x" } })).server;
  expect(forwards).toEqual(
    expect.arrayContaining([
      "ERRAND_HOME",
      "ERRAND_PARENT",
      "ANTHROPIC_API_KEY",
      "MOCK_API_KEY",
      "https_proxy",
      "NODE_USE_ENV_PROXY",
    ]),
  );
  expect(lab.read(lab.config)).not.toMatch(new RegExp(`${KEY}|UNRELATED_TOKEN|CODEX_THREAD_ID|approval`));
  expect(lab.read(lab.config).startsWith(original)).toBe(true);

  lab.write(lab.config, lab.read(lab.config).replace("env_vars = [", 'env_vars = ["AWS_PROFILE", { name = "MINE" }, '));
  expect((await lab.setup([], { env: { GROQ_API_KEY: "x" } })).server.change).toBe("updated");
  expect(lab.read(lab.config)).toMatch(/AWS_PROFILE.*MINE.*GROQ_API_KEY/s);
  expect((await lab.setup()).server.change).toBe("unchanged");

  await lab.setup(["--remove"]);
  expect(lab.read(lab.config)).toBe(original);
});

const OTHER = '"other": { "type": "local", "command": ["x"], "enabled": false }';

test.for([
  ["comments", `{\n  // servers\n  "mcp": {\n    /* mine */ ${OTHER} // off\n    // the end\n  }\n}\n`],
  ["a BOM, CRLF, tabs and trailing commas", `\uFEFF{\r\n\t"mcp": {\r\n\t\t${OTHER}, // off\r\n\t},\r\n}\r\n`],
  ["only a comment among its servers", '{\n  "mcp": { // none yet\n  }\n}'],
])("an opencode.jsonc with %s works once set up, and is the same bytes after --remove", async ([, original]) => {
  const lab = await hostLab("opencode");
  const file = lab.write(`${lab.config}c`, original);
  chmodSync(file, 0o640);

  expect((await lab.setup()).server.config).toBe(file);
  const registered = lab.read(file);
  expect(/(?<!\r)\n/.test(registered)).toBe(!original.includes("\r"));
  await lab.setup(["--remove"]);
  expect([lab.read(file), statSync(file).mode & 0o777]).toEqual([original, 0o640]);

  lab.write(file, registered);
  const { stdout } = await lab.spawn("opencode", ["debug", "config"]).done;
  expect(JSON.parse(stdout).mcp.errand).toEqual({ type: "local", command: lab.launch });
});

test("an entry that is first, or shares a line with others, is removed without their comments", async () => {
  const lab = await hostLab("opencode");
  const entry = `"errand": ${JSON.stringify({ type: "local", command: STALE })}`;
  for (const [before, after] of [
    [`{"mcp":{${entry}, /* mine */ ${OTHER}}}`, `{"mcp":{ /* mine */ ${OTHER}}}`],
    [`{"mcp":{${OTHER}, // mine\n${entry}}}`, `{"mcp":{${OTHER} // mine\n}}`],
    [`{"mcp":{${entry},}}`, '{"mcp":{}}'],
  ]) {
    lab.write(lab.config, before);
    await lab.setup(["--remove"]);
    expect(lab.read(lab.config)).toBe(after);
  }
});

test("a server that the person switched off stays off, and set-up says so", async () => {
  const lab = await hostLab("opencode");
  lab.write(lab.config, { mcp: { errand: { enabled: false } } });
  expect((await lab.setup()).warnings).toEqual([expect.stringContaining("switched off")]);
  expect(JSON.parse(lab.read(lab.config)).mcp.errand).toEqual({ enabled: false, type: "local", command: lab.launch });
});

test("another program's server named errand is neither replaced nor removed", async () => {
  const lab = await hostLab("pi");
  const config = JSON.stringify({ mcpServers: { errand: { url: "https://example.com/mcp" } } });
  lab.write(lab.config, config);
  for (const options of [[], ["--remove"]])
    expect(await lab.setup(options)).toMatchObject({ code: 1, error: { code: "conflict" } });
  expect(lab.read(lab.config)).toBe(config);
});

test("a read-only config is an error, and is not replaced", async () => {
  const lab = await hostLab("opencode");
  chmodSync(lab.config, 0o444);
  expect((await lab.setup()).error).toMatchObject({ code: "bad_config", message: expect.stringContaining(lab.config) });
  expect(lab.read(lab.config)).not.toContain("errand.cjs");
});

test("a host's command that fails, or does nothing, is an error", async () => {
  const lab = await agyLab();
  const pi = (script) => chmodSync(lab.write(join(lab.bin, "pi"), `#!/bin/sh\n${script}\n`), 0o755);
  pi("echo no such command >&2; exit 1");
  expect((await lab.json(["setup", "pi"])).error.message).toContain("no such command");
  pi("exit 0");
  expect((await lab.json(["setup", "pi"])).error.message).toContain("does not show the change");
});

test("agy is asked to add the server if its help has `mcp`; otherwise its file is edited", async () => {
  const recent = await hostLab("agy");
  await recent.setup();
  expect(recent.calls().at(-1).args).toEqual(["mcp", "add", "errand", "--", ...recent.launch]);

  const old = await agyLab();
  const { server } = await old.json(["setup", "agy"]);
  expect(JSON.parse(old.read(server.config)).mcpServers.errand.args).toEqual(recent.launch.slice(1));
  expect(old.calls().map((call) => call.args)).toEqual([["--help"]]);
});

test("any other host gets the entry to paste", async () => {
  const lab = await hostLab("pi");
  const { code, stdout, stderr } = await lab.errand(["setup", "cursor", "--tools", "core"]);
  const [command, ...args] = [...lab.launch, "--tools", "core"];
  expect([code, JSON.parse(stdout)]).toEqual([0, { mcpServers: { errand: { command, args } } }]);
  expect(stderr).toContain("For cursor, paste this");
  expect((await lab.errand(["setup", "cursor", "--remove"])).code).toBe(2);
});

test("an errand in npx's cache refuses to register itself, but removes an entry", async () => {
  const lab = await hostLab("opencode");
  const copy = join(lab.home, ".npm/_npx/0123/node_modules/errand");
  lab.sh(`mkdir -p ${copy} && cp -R package.json bin lib skills src ${copy} && ln -s "$PWD/node_modules" ${copy}`, {
    cwd: lab.root,
  });
  const cached = (...options) => lab.spawn(join(copy, "bin/errand.cjs"), ["setup", "opencode", ...options]).done;

  expect(await cached()).toMatchObject({ code: 2, stderr: expect.stringContaining("npm install -g") });
  await lab.setup();
  expect((await cached("--remove")).stdout).toContain("Server: removed");
});

test("an errand that is not on PATH warns that the skill needs it there", async () => {
  const lab = await hostLab("opencode");
  lab.sh(`rm ${lab.bin}/errand`);
  const { code, stderr } = await lab.spawn(lab.launch[1], ["setup", "opencode"]).done;
  expect([code, stderr]).toEqual([0, expect.stringContaining("not on your PATH")]);
});

describe("the skill's folder", () => {
  test("is updated when an earlier errand installed it", async () => {
    const lab = await hostLab("opencode");
    lab.write(join(lab.skill, "SKILL.md"), "an old skill");
    lab.sh(`node -p "crypto.createHash('sha256').update('an old skill').digest('hex')" > ${lab.skill}/.errand-setup`);
    expect((await lab.setup()).skill.change).toBe("updated");
    expect(lab.read(join(lab.skill, "SKILL.md"))).toContain("name: errand");
  });

  test.for([
    ["edited", (lab) => lab.setup()],
    ["someone else's", () => {}],
    ["a link", (lab) => lab.sh(`mkdir -p ~/mine ${join(lab.skill, "..")} && ln -s ~/mine ${lab.skill}`)],
  ])("is never lost when it is %s", async ([, prepare]) => {
    const lab = await hostLab("opencode");
    await prepare(lab);
    const file = lab.write(join(lab.skill, "SKILL.md"), "my own words");
    for (const options of [[], ["--remove"]]) {
      expect(await lab.setup(options)).toMatchObject({
        code: 0,
        skill: { change: "kept" },
        warnings: [expect.stringContaining(lab.skill)],
      });
      expect(lab.read(file)).toBe("my own words");
    }
  });

  test("keeps the person's other files after --remove", async () => {
    const lab = await hostLab("opencode");
    await lab.setup();
    lab.write(join(lab.skill, "notes.md"), "mine");
    await lab.setup(["--remove"]);
    expect(lab.sh(`ls -A ${lab.skill}`)).toBe("notes.md\n");
    expect((await lab.setup()).skill.change).toBe("added");
  });
});
