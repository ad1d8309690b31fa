// Installs errand in each way that users do, outside the checkout, and runs a task through each.
// The manual's install commands run word for word, and the tutorial goes on from each that installs errand.
// The argument is the Node that errand should run on; it must have its npm beside it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { CHECKOUT, prepareCheckout } from "../test/lab/checkout.ts";
import { gatewayIn } from "../test/lab/gateway.ts";
import { openLab } from "../test/lab/lab.ts";
import { ERRAND_INSTALLS, GATEWAY_INSTALLS } from "../test/manual/elsewhere.ts";
import { bringNpm } from "../test/manual/shell.ts";
import { followTutorial } from "../test/manual/tutorial.ts";

const [node] = process.argv.slice(2);
const checkout = prepareCheckout();
const lab = await openLab(checkout.root, { agents: ["claude"] });
const env = {
  ...process.env,
  PATH: `${dirname(node)}${delimiter}${process.env.PATH}`,
  npm_config_loglevel: "error",
  // npm 12 refuses git sources unless told otherwise.
  npm_config_allow_git: "all",
};
const exec = (program, args, cwd = lab.dir, variables = {}) =>
  execFileSync(program, args, {
    cwd,
    env: { ...env, ...variables },
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  }).trim();

try {
  rmSync(join(lab.bin, "errand"));
  link("node", node);
  bringNpm(lab);
  const packed = join(lab.dir, exec("npm", ["pack", "--pack-destination", lab.dir], CHECKOUT));
  const repository = `git+file://${CHECKOUT}`;

  // npx installs as this user; the command that it put on its PATH then runs as the lab's.
  const cache = join(lab.dir, "npx-cache");
  const npx = (...args) => exec("npx", ["--yes", "--cache", cache, ...args]);
  assert.match(npx(repository, "--help"), /Usage: errand/);
  exec("chmod", ["-R", "a+rX", cache]);
  await tryTask("npx git+file", npx("--package", repository, "--call", "command -v errand"));

  await tryLibrary(packed);
  for (const command of GATEWAY_INSTALLS) {
    // This installs errand from its packed file too.
    const bin = install(command);
    await tryTask("npm pack", join(bin, "errand"));
    await tryGateway(bin);
  }
  for (const command of ERRAND_INSTALLS) await tryTutorial(command);
} finally {
  await lab.close();
  checkout.dispose();
}

/** Runs a global install in a fresh clone, with a prefix of its own, and returns the folder of the commands. */
function install(command) {
  const folder = mkdtempSync(join(lab.dir, "install-"));
  chmodSync(folder, 0o755);
  exec("git", ["clone", "--quiet", CHECKOUT, "errand"], folder);
  exec("sh", ["-ec", command], join(folder, "errand"), { npm_config_prefix: join(folder, "prefix") });
  // An install that only links to the clone must not pass.
  rmSync(join(folder, "errand"), { recursive: true });
  return join(folder, "prefix/bin");
}

function link(name, program) {
  rmSync(join(lab.bin, name), { force: true });
  symlinkSync(program, join(lab.bin, name));
}

async function tryTutorial(command) {
  link("errand", join(install(command), "errand"));
  lab.sh("rm -rf ~/cart");
  await followTutorial(lab);
  console.log(`${command}: the tutorial worked on Node ${lab.sh("node --version").trim()}`);
}

async function tryTask(how, errand) {
  const file = `${how.replace(/\W+/g, "-")}.txt`;
  const { stdout, stderr } = await lab.spawn(errand, [
    "run",
    "--json",
    `[[write ${lab.path(file)} text]] [[say written]]`,
  ]).done;
  assert.ok(stdout, stderr);
  const { outcome, answer, changes } = JSON.parse(stdout);
  assert.deepEqual([outcome, answer, changes.map(({ path }) => path)], ["completed", "written", [file]]);
  console.log(`${how}: a task completed on Node ${lab.sh("node --version").trim()}`);
}

async function tryLibrary(packed) {
  const project = join(lab.dir, "project");
  mkdirSync(project);
  exec("npm", ["install", "--prefix", project, packed]);
  const source = `import { type Receipt, run } from "errand";
    const receipt: Receipt = await run({ agent: "claude", prompt: "[[say typed]]", posture: "readonly" });
    // @ts-expect-error: there is no such posture.
    void (() => run({ prompt: "", posture: "yolo" }));
    console.log(receipt.answer);`;
  exec(
    join(CHECKOUT, "node_modules/.bin/tsc"),
    ["--strict", "--module", "nodenext", lab.write(join(project, "main.mts"), source)],
    project,
  );
  assert.equal((await lab.spawn("node", [join(project, "main.mjs")]).done).stdout, "typed\n");
  console.log("the library: its types check, and a task completed");
}

/** The gateway runs on this script's Node, and its client on the other. */
async function tryGateway(bin) {
  link("errand-gateway", join(bin, "errand-gateway"));
  const gateway = gatewayIn(lab, { PATH: `${join(lab.root, "node_modules/node/bin")}${delimiter}${lab.env.PATH}` });
  const { url } = await gateway.serve();
  const env = { ERRAND_BASE: url, ERRAND_TOKEN: await gateway.addUser("one@example.com") };
  await gateway.addAgent("docs");
  const { stdout, stderr } = await lab.spawn(join(bin, "errand"), ["ask", "docs", "[[say shared]]"], { env }).done;
  assert.equal(stdout, "shared\n", stderr);
  console.log("the gateway: an ask was answered");
}
