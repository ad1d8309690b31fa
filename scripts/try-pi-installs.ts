// Installs errand into the real pi with each command that the manual shows, and has pi's model call a tool each time.
// pi fetches errand's dependencies from the npm registry.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { installAgy } from "../test/lab/agy.ts";
import { CHECKOUT, prepareCheckout } from "../test/lab/checkout.ts";
import { openLab } from "../test/lab/lab.ts";
import { PI_INSTALLS } from "../test/manual/elsewhere.ts";
import { bringNpm } from "../test/manual/shell.ts";

const checkout = prepareCheckout();
const lab = await openLab(checkout.root, { agents: ["pi"] });
const exec = (program, ...args) => execFileSync(program, args, { encoding: "utf8" }).trim();
const served = join(lab.dir, "served");
const server = createServer(({ url }, response) => {
  const path = join(served, new URL(url, "http://localhost").pathname);
  if (existsSync(path)) response.end(readFileSync(path));
  else response.writeHead(404).end();
});

try {
  installAgy(lab);
  const repository = join(served, "team/errand");
  exec("git", "clone", "--quiet", "--bare", "--no-local", CHECKOUT, repository);
  exec("git", "-C", repository, "update-server-info");
  await once(server.listen(0, "127.0.0.1"), "listening");
  bringNpm(lab);
  const { NODE_EXTRA_CA_CERTS } = process.env;
  const online = {
    PI_OFFLINE: undefined,
    npm_config_offline: undefined,
    npm_config_registry: exec("npm", "config", "get", "registry"),
    NODE_EXTRA_CA_CERTS,
  };

  const team = `http://127.0.0.1:${server.address().port}/team`;
  await sh(`echo /errand >> .git/info/exclude; git clone --quiet ${team}/errand`);
  await sh("cd errand && npm install --omit=dev", online);

  for (const shown of PI_INSTALLS) {
    const command = shown.replace("HOST/OWNER", team);
    if (command.startsWith("pi install ")) {
      await sh(command, online);
      await tryTool("pi");
      await sh(command.replace("install", "remove"));
    } else {
      await tryTool(command);
    }
    assert.doesNotMatch(await callTool("pi"), /heard: hello/, "The extension is still there for the next command.");
    console.log(`${shown}: pi's model called agy`);
  }

  await sh("pi install ./errand; rm -r errand/node_modules errand/dist");
  assert.match((await lab.spawn("pi", ["-p", "hello"]).done).stderr, /npm install --omit=dev/);
  console.log("a folder without its dependencies: the error says how to install them");
} finally {
  server.close();
  await lab.close();
  checkout.dispose();
}

async function sh(command, env) {
  const { code, stdout, stderr } = await lab.spawn("sh", ["-ec", command], { env }).done;
  assert.equal(code, 0, `${command}\n${stdout}${stderr}`);
  return stdout;
}

function callTool(pi) {
  return sh(`${pi} -p '[[tool agy {"prompt":"hello","injectContext":false} ]]'`);
}

async function tryTool(pi) {
  assert.match(await callTool(pi), /heard: hello.*outcome: completed/s);
}
