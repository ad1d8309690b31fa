import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CHECKOUT } from "./checkout.ts";

export const PASSWORD = "a password for tests";
export const PROVIDER_KEY = "dummy-provider-key-0123456789";

export const hasGateway = existsSync(join(CHECKOUT, "gateway/node_modules"));

/** The folder of PostgreSQL's server programs, which Debian keeps off PATH. */
export const POSTGRES = [
  ...(existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql") : []).map(
    (version) => `/usr/lib/postgresql/${version}/bin`,
  ),
  ...process.env.PATH.split(":"),
].find((folder) => existsSync(join(folder, "initdb")));

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts a PostgreSQL of the lab's own, and returns the variables with which a gateway uses it. */
export async function startPostgres(lab) {
  const [folder, port] = [join(lab.dir, "postgres"), await freePort()];
  await lab.spawn(join(POSTGRES, "initdb"), ["-D", folder, "-U", "gateway", "-A", "trust", "-E", "UTF8", "--no-sync"])
    .done;
  const server = lab.spawn(join(POSTGRES, "postgres"), [
    "-D",
    folder,
    "-p",
    `${port}`,
    "-k",
    "",
    "-h",
    "127.0.0.1",
    "-N",
    "200",
  ]);
  await started(server, () => server.output.stderr.includes("ready to accept"));
  return {
    ERRAND_GATEWAY_DATABASE: `postgres://gateway@127.0.0.1:${port}/postgres`,
    ERRAND_GATEWAY_SECRET: "dummy-gateway-secret-0123456789-0123456789",
  };
}

/** The rows that a statement returns on the PostgreSQL in `env`. */
export function query(env, statement) {
  const wrapped = `with result as (${statement}) select coalesce(json_agg(result), '[]') from result`;
  return JSON.parse(
    execFileSync(join(POSTGRES, "psql"), ["-At", "-c", wrapped, env.ERRAND_GATEWAY_DATABASE], { maxBuffer: 2 ** 28 }),
  );
}

/** The gateway's command in a lab, on the embedded database unless `env` names another. */
export function gatewayIn(lab, env = {}) {
  const command = join(lab.bin, "errand-gateway");
  if (!existsSync(command)) symlinkSync(join(lab.root, "gateway/bin/errand-gateway.js"), command);
  const spawn = (args, options = {}) =>
    lab.spawn("errand-gateway", args, { ...options, env: { ...env, ...options.env } });
  /** Starts `serve` or `worker`, and waits until it is ready. `log()` is its lines so far. */
  const start = async (args, options) => {
    const process = spawn(args, options);
    const log = () =>
      process.output.stdout
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    const { url } = await started(process, () => log().find(({ msg }) => msg === "ready"));
    return { ...process, log, url, stop: (signal = "SIGTERM") => process.child.kill(signal) && process.done };
  };
  /** Runs an operator's command with --json. `input` is its stdin. */
  const operate = async (args, input) => {
    const { code, stdout, stderr } = await spawn([...args, "--json"], { input }).done;
    if (code !== 0) throw new Error(`errand-gateway ${args.join(" ")}: ${stderr}`);
    return JSON.parse(stdout);
  };
  return {
    spawn,
    operate,
    serve: (args = [], options) => start(["serve", "--port", "0", ...args], options),
    worker: (args = [], options) => start(["worker", ...args], options),
    /** Makes an account with PASSWORD, and returns a token for it. */
    async addUser(email, ...args) {
      await operate(["user", "add", email, ...args], PASSWORD);
      return (await operate(["token", "create", email])).token;
    },
    /** Adds an agent whose provider is the lab's scripted model. */
    addAgent(name, { driver = "claude", args = [] } = {}) {
      const baseUrl = `${lab.model.url}/${driver}${driver === "claude" ? "" : "/v1"}`;
      return operate(
        ["agent", "add", name, "--driver", driver, "--model", "scripted", "--base-url", baseUrl, ...args],
        PROVIDER_KEY,
      );
    },
  };
}

/** Calls a gateway's API, with POST if there is a body. Returns its JSON, with the response as `response`. */
export async function api(url, token, path, body, headers = {}) {
  const response = await fetch(`${url}/api/cli/${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}`, ...headers },
    body: body && JSON.stringify(body),
  });
  return Object.defineProperty(await response.json(), "response", { value: response });
}

/** Starts an ask, and returns its run's id without waiting for it. */
export async function begin(url, token, body) {
  const response = await fetch(`${url}/api/cli/ask`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, accept: "text/event-stream" },
    body: JSON.stringify(body),
  });
  const reader = response.body.getReader();
  const { value } = await reader.read();
  await reader.cancel();
  return /"run":"(\w+)"/.exec(Buffer.from(value))[1];
}

async function started({ child, output }, isReady) {
  while (!isReady()) {
    if (child.exitCode !== null) throw new Error(`It exited before it was ready: ${output.stdout}${output.stderr}`);
    await sleep(25);
  }
  return isReady();
}
