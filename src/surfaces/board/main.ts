import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Failure, type Problem, problemOf } from "../../core/failure.ts";
import { isInsideRun } from "../../run/nesting.ts";
import { layout } from "../../store/layout.ts";
import { openBrowser } from "../../system/browser.ts";
import { errorCode, remove, replace } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";
import { buildPage } from "./assets.ts";
import { routes } from "./routes.ts";

/** Serves the board on loopback until this process is stopped. */
export async function serve({
  port = 0,
  open,
}: {
  port?: number;
  open: boolean;
}): Promise<{ address: string } | { problem: Problem }> {
  try {
    if (isInsideRun())
      throw new Failure("nesting", "The board steers every run, so a run's agent may not start it.", {
        remedy: "Start it in a terminal of your own.",
      });
    const token = randomBytes(24).toString("base64url");
    const server = createServer(routes(token, await buildPage(token)));
    await once(server.listen(port, "127.0.0.1"), "listening");
    const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`;
    if (open) openPrivately(address);
    return { address };
  } catch (error) {
    if (errorCode(error) !== "EADDRINUSE") return { problem: problemOf(error) };
    return {
      problem: { code: "usage", message: `Port ${port} is in use.`, remedy: "Give another, or leave out --port." },
    };
  }
}

/** Through a file that only the user can read, since anybody can read a browser's arguments. */
function openPrivately(address: string): void {
  const folder = layout.temporary(newId());
  const file = join(folder, "board.html");
  replace(file, `<!doctype html><meta http-equiv="refresh" content="0; url=${address}">`);
  openBrowser(pathToFileURL(file).href);
  process.on("exit", () => remove(folder));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit());
}
