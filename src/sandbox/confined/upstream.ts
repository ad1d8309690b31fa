import { once } from "node:events";
import type { ClientRequest, RequestOptions } from "node:http";
import { connect, type Socket } from "node:net";
import { unescape as decoded } from "node:querystring";
import { Failure } from "../../core/failure.ts";
import { isLoopback } from "../../core/hosts.ts";
import type { Env } from "../../drivers/setup.ts";

/** The user's own proxies, by the scheme of what they carry, and the hosts that are reached without them. */
export interface UserProxies {
  http: string | undefined;
  https: string | undefined;
  except: string[];
}

export function userProxiesOf(env: Env): UserProxies {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()] || undefined;
  const [http, https] = ["http_proxy", "https_proxy"].map((name) => {
    const given = read(name) ?? read("all_proxy");
    const address = given && (given.includes("://") ? given : `http://${given}`);
    if (!address || (/^https?:/i.test(address) && URL.canParse(address))) return address;
    throw new Failure(
      "unsupported",
      "A confined run can go only through an HTTP or HTTPS proxy, and yours is neither.",
      {
        remedy: "Set HTTPS_PROXY and HTTP_PROXY to an address such as http://proxy.example.com:3128.",
      },
    );
  });
  return {
    http,
    https: https ?? http,
    except: (read("no_proxy") ?? "")
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  };
}

/** A connection to a host. */
export async function tunnelTo(name: string, port: number, proxies: UserProxies): Promise<Socket> {
  const proxy = proxyFor("https", name, port, proxies);
  if (!proxy) return dial(name, port);
  const path = `${name}:${port}`;
  const asked = requestThrough(proxy, { method: "CONNECT", path, headers: { host: path } }).end();
  const [{ statusCode }, socket, head] = await once(asked, "connect");
  if (statusCode === 200) {
    socket.unshift(head);
    return socket;
  }
  socket.destroy();
  throw new Error(`your proxy answered ${statusCode}`);
}

/** Begins a request in plain HTTP. It is not tunnelled, because proxies commonly allow CONNECT only to port 443. */
export function requestTo(url: URL, options: RequestOptions, proxies: UserProxies): ClientRequest {
  const proxy = proxyFor("http", url.hostname, Number(url.port || 80), proxies);
  if (proxy) return requestThrough(proxy, { ...options, path: url.href });
  return process.getBuiltinModule("node:http").request(url, { ...options, agent: false });
}

export async function dial(name: string, port: number): Promise<Socket> {
  const socket = connect({ host: name.replace(/^\[|\]$/g, ""), port, allowHalfOpen: true, noDelay: true });
  await once(socket, "connect");
  return socket;
}

function proxyFor(scheme: "http" | "https", name: string, port: number, proxies: UserProxies): URL | undefined {
  const isExcepted = proxies.except.some((entry) => {
    const ending = entry.replace(/^\*?\./, "");
    return entry === "*" || [name, `${name}:${port}`].some((host) => `.${host}`.endsWith(`.${ending}`));
  });
  // A proxy is on another machine, where these names mean that machine.
  const address = isExcepted || isLoopback(name) || /^127(\.\d+){3}$/.test(name) ? undefined : proxies[scheme];
  return address ? new URL(address) : undefined;
}

function requestThrough({ protocol, origin, username, password }: URL, options: RequestOptions): ClientRequest {
  const login = Buffer.from(decoded(`${username}:${password}`)).toString("base64");
  const headers = { ...options.headers, ...(username && { "proxy-authorization": `Basic ${login}` }) };
  const { request } =
    protocol === "https:" ? process.getBuiltinModule("node:https") : process.getBuiltinModule("node:http");
  return request(origin, { ...options, headers, agent: false });
}
