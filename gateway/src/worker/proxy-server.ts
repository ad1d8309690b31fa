import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Line } from "./provider-proxy.ts";

/** What agents take for their provider. */
export interface ModelProxy {
  url: string;
  /** Connects a new token to `line`, until that is dead. */
  admit(line: Line): string;
  close(): Promise<void>;
}

export async function openProxy(): Promise<ModelProxy> {
  const lines = new Map<string, Line>();
  const server = createServer((request, response) => {
    const { authorization = "", "x-api-key": token = authorization.replace(/^Bearer /, "") } = request.headers;
    const line = lines.get(String(token));
    if (line) line.serve(request, response);
    else response.writeHead(401).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    admit(line) {
      const token = `run-${randomBytes(24).toString("hex")}`;
      lines.set(token, line);
      line.dead.addEventListener("abort", () => lines.delete(token));
      return token;
    },
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
