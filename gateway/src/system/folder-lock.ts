import { once } from "node:events";
import { chmodSync, mkdirSync, rmSync, statSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "errand";
import { problemOf, Refusal, wrongUsage } from "../core/refusal.ts";

// PGlite is for one process. Whichever listens on this socket has the data folder, and does the others' commands.

/** sun_path holds 104 bytes on macOS, and longer paths are cut short without an error. */
const LONGEST_SOCKET_PATH = 103;

/** A guard is held for a moment, so one this old was left by a killed process. */
const GUARD_MS = 30_000;

type Reply = { result: unknown } | { problem: Problem };

/** Takes the data folder, or returns undefined if another process has it. `obey` gets each command from then on. */
export async function takeFolder<Message>(
  data: string,
  obey: (order: Message) => Promise<unknown>,
): Promise<{ release(): void } | undefined> {
  const path = socketOf(data);
  mkdirSync(data, { recursive: true, mode: 0o700 });
  const guard = `${path}.guard`;
  // Or two that both found the socket of a killed process would each clear away the other's.
  while (!tryToMake(guard)) await sleep(50);
  try {
    const holder = await reach(path);
    holder?.destroy();
    if (holder) return undefined;
    rmSync(path, { force: true });
    const server = createServer(
      { allowHalfOpen: true },
      (socket) =>
        void answer(
          socket.on("error", () => {}),
          obey,
        ),
    );
    await once(server.listen(path), "listening");
    chmodSync(path, 0o600);
    return { release: () => server.close() };
  } finally {
    rmSync(guard, { recursive: true, force: true });
  }
}

function tryToMake(guard: string): boolean {
  if (Date.now() - (statSync(guard, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > GUARD_MS)
    rmSync(guard, { recursive: true, force: true });
  // It returns the path only if this call made it.
  return mkdirSync(guard, { recursive: true }) !== undefined;
}

/** Has the process that holds the data folder do a command. Undefined if it has gone. */
export async function relay(data: string, order: object): Promise<{ result: unknown } | undefined> {
  const socket = await reach(socketOf(data));
  const reply = socket && ((await json(socket.end(JSON.stringify(order))).catch(() => undefined)) as Reply | undefined);
  if (reply && "problem" in reply) throw new Refusal(400, reply.problem);
  return reply;
}

async function answer<Message>(socket: Socket, obey: (order: Message) => Promise<unknown>): Promise<void> {
  let received = "";
  socket.setEncoding("utf8").on("data", (piece) => {
    received += piece;
  });
  socket.on("end", async () => {
    // Without an order, it was only a look at who has the folder.
    const reply: Reply | undefined = received
      ? await obey(JSON.parse(received)).then(
          (result) => ({ result }),
          (error) => ({ problem: problemOf(error) }),
        )
      : undefined;
    socket.end(JSON.stringify(reply) ?? "");
  });
}

async function reach(path: string): Promise<Socket | undefined> {
  const socket = connect({ path, allowHalfOpen: true });
  try {
    await once(socket, "connect");
    return socket;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ECONNREFUSED" && code !== "ENOENT") throw error;
    return undefined;
  }
}

function socketOf(data: string): string {
  const path = join(data, "control");
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return path;
  throw wrongUsage(
    `The path of the data folder ${data} is too long for a socket in it.`,
    "Give a shorter one with --data; a link will do.",
  );
}
