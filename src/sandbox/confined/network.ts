import type { ChildProcess } from "node:child_process";
import { createServer, type Server, type Socket } from "node:net";
import { isLoopback, partsOf } from "../../core/hosts.ts";
import { createProxy, join, type Network, type OnRefusal } from "./proxy.ts";
import { listeningPorts } from "./sockets.ts";
import { dial } from "./upstream.ts";

// A confined run has a network of its own, with nothing on it but loopback. Before its program starts, a script in
// there opens some ports and hands them out to errand, which answers on them: one is the proxy, and the others stand
// for the same ports of this machine. So no helper stays inside, and a test's own servers meet none of the user's.

/** Below the ports that the system hands out, and no program's habit. */
const PROXY_PORT = 28431;

const OPEN_PORTS = `const open = (port, host) => new Promise((done) => {
  const server = require("net").createServer().on("error", done);
  server.listen(port, host, () => process.send(port, server, done));
});
(async () => {
  for (const port of process.argv[1].split(",")) for (const host of ["127.0.0.1", "::1"]) await open(+port, host);
  process.on("message", () => process.exit()).send("all");
})()`.replace(/\s+/g, " ");

// The channel is closed before the program starts, so that nothing in there can hand out a port.
const THEN_START =
  'NODE_OPTIONS= "$0" -e "$1" "$2" </dev/null || exit; shift 2; unset NODE_CHANNEL_FD NODE_CHANNEL_SERIALIZATION_MODE; exec "$@" 3>&-';

export interface PrivateNetwork {
  /** What goes between the sandbox's argv and the program's. */
  argv: string[];
  env: Record<string, string>;
  /** Answers on the ports of a sandbox that was started with a channel, until it exits. */
  serve(child: ChildProcess, onRefusal: OnRefusal): void;
}

export function privateNetwork(network: Network, node: string): PrivateNetwork {
  const local = network.hosts.map(partsOf).filter(({ name }) => isLoopback(name));
  const shared = new Set(local.flatMap(({ port }) => port ?? listeningPorts()));
  let proxyPort = PROXY_PORT;
  while (shared.has(proxyPort)) proxyPort++;
  return {
    argv: ["/bin/sh", "-c", THEN_START, node, OPEN_PORTS, [proxyPort, ...shared].join(",")],
    env: proxyVariables(`http://127.0.0.1:${proxyPort}`),
    serve(child, onRefusal) {
      const proxy = createProxy(network, onRefusal);
      const open = new Set<Socket>();
      child.on("message", (port, handed) => {
        if (port === "all") return void child.removeAllListeners("message").send("go", () => {});
        const accept = (socket: Socket): void => {
          open.add(socket.on("error", () => {}).on("close", () => open.delete(socket)));
          if (port === proxyPort) proxy.emit("connection", socket);
          else forward(socket, Number(port));
        };
        const server = createServer({ allowHalfOpen: true, noDelay: true }, accept).listen(handed as Server);
        server.on("error", () => {});
        child.once("exit", () => server.close());
      });
      child.once("exit", () => {
        for (const socket of open) socket.destroy();
      });
    },
  };
}

/** `localhost` may mean either address, and a server may listen on only one. */
function forward(socket: Socket, port: number): void {
  dial("127.0.0.1", port)
    .catch(() => dial("::1", port))
    .then(
      (far) => join(socket, far),
      () => socket.resetAndDestroy(),
    );
}

function proxyVariables(proxy: string): Record<string, string> {
  const direct = "localhost,127.0.0.1,::1,[::1],0.0.0.0";
  // The later ones outrank a proxy in their program's own settings, which the run could not reach.
  const names = [
    "http_proxy",
    "https_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "npm_config_proxy",
    "npm_config_https_proxy",
  ];
  return {
    ...Object.fromEntries([...names, "CARGO_HTTP_PROXY"].map((name) => [name, proxy])),
    // Yarn reads no others, and has no exceptions, so the proxy also serves the allowed ports of this machine.
    YARN_HTTP_PROXY: proxy,
    YARN_HTTPS_PROXY: proxy,
    no_proxy: direct,
    NO_PROXY: direct,
    NODE_USE_ENV_PROXY: "1",
  };
}
