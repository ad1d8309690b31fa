import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { listAgents } from "../../api/agents.ts";
import { Bounds } from "../../api/delegation/bounds.ts";
import { Failure, messageOf, type Problem, problemOf } from "../../core/failure.ts";
import { AGY_TOOLS } from "./agy-tools.ts";
import { BATCH_TOOLS } from "./batch-tools.ts";
import { Connection } from "./connection.ts";
import { CORE_TOOLS } from "./core-tools.ts";
import { MEDIA_SET } from "./media-tools.ts";
import { createServer } from "./server.ts";
import type { Tool } from "./tool.ts";

const SETS: Record<string, Tool[]> = { core: CORE_TOOLS, batch: BATCH_TOOLS, agy: AGY_TOOLS, media: MEDIA_SET };
/** How long a run that is being started has to reach its keeper, once the client has gone. */
const LEAVING_MS = 10_000;

/** claude signals its server just before the cancel that it has sent can be read. */
const LAST_WORDS_MS = 100;

export interface Options {
  roots: string[];
  sets: string[];
  autonomous: boolean;
}

/** Serves over stdio until the client leaves. Returns the problem if it cannot begin. */
export async function serve({ roots, sets, autonomous }: Options): Promise<Problem | undefined> {
  try {
    const bounds = new Bounds(".", {
      roots,
      autonomous,
      toAddRoot: "Only the user can widen this, by starting `errand mcp` with --root FOLDER.",
      toAllowAutonomous: "Only the user can allow it, by starting `errand mcp` with --allow autonomous.",
    });
    listen(toolsOf(sets.length > 0 ? sets : await defaultSets()), new Connection(bounds));
    return undefined;
  } catch (error) {
    return problemOf(error);
  }
}

function listen(tools: readonly Tool[], connection: Connection): void {
  const stdio = serveStdio(() => createServer(tools, connection), { onerror: complain });
  const leave = (): void => {
    connection.close();
    void stdio.close();
    setTimeout(() => process.exit(), LEAVING_MS).unref();
  };
  // Each host has its own way to stop a server, and none of them is meant for the runs.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => setTimeout(leave, LAST_WORDS_MS));
  process.stdin.once("end", leave);
  process.stderr.on("error", () => {});
}

function toolsOf(sets: readonly string[]): Tool[] {
  const tools = sets.flatMap((name) => {
    const set = Object.hasOwn(SETS, name) ? SETS[name] : undefined;
    if (set) return set;
    throw new Failure("usage", `There is no set of tools "${name}".`, {
      remedy: `Choose from: ${Object.keys(SETS).join(", ")}.`,
    });
  });
  return [...new Set(tools)];
}

/** A broken config must not stop the server: hosts hide why one failed, and each call can say so. */
async function defaultSets(): Promise<string[]> {
  const agents = await listAgents().catch((error) => {
    complain(error);
    return [];
  });
  return agents.some(({ id, installed }) => id === "agy" && installed) ? ["core", "agy"] : ["core"];
}

function complain(error: unknown): void {
  process.stderr.write(`errand: ${messageOf(error)}\n`);
}
