import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { ProviderProxy } from "./provider-proxy.ts";

/** The address that agents are given as their provider's. A request's token selects its run's proxy. */
export interface ProxyServer {
  url: string;
  /** Returns a new token, which leads to `proxy` until that is closed. */
  register(proxy: ProviderProxy): string;
  close(): Promise<void>;
}

export async function openProxyServer(): Promise<ProxyServer> {
  const proxies = new Map<string, ProviderProxy>();
  const server = createServer((request, response) => {
    const { authorization = "", "x-api-key": token = authorization.replace(/^Bearer /, "") } = request.headers;
    const proxy = proxies.get(String(token));
    if (proxy) proxy.serve(request, response);
    else response.writeHead(401).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    register(proxy) {
      const token = `run-${randomBytes(24).toString("hex")}`;
      proxies.set(token, proxy);
      proxy.closed.addEventListener("abort", () => proxies.delete(token));
      return token;
    },
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
