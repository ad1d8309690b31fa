import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { type Duplex, pipeline } from "node:stream";
import { messageOf } from "../../core/failure.ts";
import { coversHost } from "../../core/hosts.ts";
import { requestTo, tunnelTo, type UserProxies } from "./upstream.ts";

/** All that a confined run may reach. */
export interface Network {
  hosts: string[];
  proxies: UserProxies;
}

/** Hears of each refused connection, as `host:port`. */
export type OnRefusal = (host: string) => void;

/** An HTTP proxy that reaches only the allowed hosts. It judges by name, so it looks up no name that it refuses. */
export function createProxy({ hosts, proxies }: Network, onRefusal: OnRefusal): Server {
  const admitted = (address: string): { url: URL; port: number } | undefined => {
    if (!address.startsWith("http://") || !URL.canParse(address)) return undefined;
    const url = new URL(address);
    const port = Number(url.port || 80);
    const host = `${url.hostname.replace(/\.$/, "")}:${port}`;
    if (hosts.some((allowed) => coversHost(allowed, host))) return { url, port };
    onRefusal(host);
    return undefined;
  };

  const relay = (incoming: IncomingMessage, outgoing: ServerResponse): void => {
    const { url } = admitted(incoming.url ?? "") ?? {};
    if (!url) return void outgoing.writeHead(403).end(REFUSED);
    const { "proxy-authorization": _, "proxy-connection": __, ...headers } = incoming.headers;
    // With the host that was judged, whatever the header says.
    const asked = requestTo(url, { method: incoming.method, headers: { ...headers, host: url.host } }, proxies)
      .on("response", (reply) =>
        pipeline(reply, outgoing.writeHead(Math.max(reply.statusCode ?? 0, 200), reply.rawHeaders), () => {}),
      )
      .on("error", (error) =>
        outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(502).end(messageOf(error)),
      );
    outgoing.on("close", () => asked.destroy());
    incoming.pipe(asked);
  };

  const tunnel = ({ url: authority }: IncomingMessage, socket: Duplex, head: Buffer): void => {
    socket.on("error", () => {});
    const target = admitted(`http://${authority}`);
    if (!target) return void socket.end(`HTTP/1.1 403 Forbidden\r\n\r\n${REFUSED}`);
    socket.unshift(head);
    tunnelTo(target.url.hostname, target.port, proxies).then(
      (far) => {
        socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
        join(socket, far);
      },
      (error) => socket.end(`HTTP/1.1 502 Bad Gateway\r\n\r\n${messageOf(error)}\n`),
    );
  };

  // A model may think for longer than any of the server's own limits.
  return process.getBuiltinModule("node:http").createServer({ requestTimeout: 0 }, relay).on("connect", tunnel);
}

const REFUSED = "errand: this run may not reach that host.\n";

export function join(near: Duplex, far: Duplex): void {
  pipeline(near, far, near, () => {});
}
