import { join } from "node:path";
import { gatewayIn, startPostgres } from "../lab/gateway.ts";
import { USAGE } from "../lab/protocols.ts";

/** What the scripted provider counts for each call. */
export const CALL = USAGE.input + USAGE.cached + USAGE.output;

const source = (name, body) => `echo 'exports.${name} = ${body};' > src/${name}.js`;
const testOf = (name, call, expected) =>
  `echo 'require("node:test")("${name}", () => require("node:assert").equal(require("../src/${name}.js").${call}, ${expected}));' > test/${name}.test.js`;
/** A command that writes a function and its test. */
export const feature = (name, body, call, expected) => `${source(name, body)}; ${testOf(name, call, expected)}`;

/** Makes `cwd` a repository with one tested function, and a project file that is trusted. */
export function makeProject(lab, file = {}, cwd = lab.workspace) {
  lab.write(join(cwd, ".errand.json"), { test: "node --test", ...file });
  lab.write(join(cwd, ".gitignore"), "node_modules\n.env\n");
  lab.sh(`git init -q; mkdir -p src test; ${feature("half", "(n) => n / 2", "half(4)", 2)}`, { cwd });
  lab.sh("git add -A; git commit -qm project; errand trust --yes", { cwd });
}

/** A server on PostgreSQL with no worker yet, and a member who has logged in to it. */
export async function openTeam(lab, serverArgs = []) {
  const env = await startPostgres(lab);
  const gateway = gatewayIn(lab, env);
  const server = await gateway.serve(["--asks-per-minute", "1000", ...serverArgs]);
  const token = await gateway.addUser("member@example.com");
  await lab.errand(["login", "--base", server.url, "--token", "-"], { input: token });
  return {
    ...{ env, gateway, server, token },
    worker: (name, args = [], options) => gateway.worker(["--data", join(lab.dir, name), ...args], options),
    addCoder: (name, driver, ...args) => gateway.addAgent(name, { driver, args: ["--codes", ...args] }),
  };
}
