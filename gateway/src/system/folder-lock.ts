import { once } from "node:events";
import { chmodSync, mkdirSync, rmSync, statSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "errand";
import { problemOf, Refusal, wrongUsage } from "../core/refusal.ts";

// Whichever process listens on a folder's socket holds its lock, and handles the others' requests.
// PGlite is for one process, so that is how an operator's command reaches a running server's database.

/** sun_path holds 104 bytes on macOS, and longer paths are cut short without an error. */
const LONGEST_SOCKET_PATH = 103;

/** The mutex is held for a moment, so one this old was left by a killed process. */
const STALE_MUTEX_MS = 30_000;

type Reply = { result: unknown } | { problem: Problem };

/** Locks a folder, or returns undefined if another process has its lock. `handle` gets each request from then on. */
export async function lockFolder<T>(
  folder: string,
  handle: (request: T) => Promise<unknown>,
): Promise<{ release(): void } | undefined> {
  const path = socketOf(folder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const mutex = `${path}.guard`;
  // Or two that both found the socket of a killed process would each clear away the other's.
  while (!tryToMake(mutex)) await sleep(50);
  try {
    const holder = await tryConnect(path);
    holder?.destroy();
    if (holder) return undefined;
    rmSync(path, { force: true });
    const server = createServer(
      { allowHalfOpen: true },
      (socket) =>
        void respond(
          socket.on("error", () => {}),
          handle,
        ),
    );
    await once(server.listen(path), "listening");
    chmodSync(path, 0o600);
    return { release: () => server.close() };
  } finally {
    rmSync(mutex, { recursive: true, force: true });
  }
}

function tryToMake(mutex: string): boolean {
  if (Date.now() - (statSync(mutex, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()) > STALE_MUTEX_MS)
    rmSync(mutex, { recursive: true, force: true });
  // It returns the path only if this call made it.
  return mkdirSync(mutex, { recursive: true }) !== undefined;
}

/** Has the process that holds a folder's lock handle a request. Undefined if it has gone. */
export async function relay(folder: string, request: object): Promise<{ result: unknown } | undefined> {
  const socket = await tryConnect(socketOf(folder));
  const reply =
    socket && ((await json(socket.end(JSON.stringify(request))).catch(() => undefined)) as Reply | undefined);
  if (reply && "problem" in reply) throw new Refusal(400, reply.problem);
  return reply;
}

async function respond<T>(socket: Socket, handle: (request: T) => Promise<unknown>): Promise<void> {
  let received = "";
  socket.setEncoding("utf8").on("data", (piece) => {
    received += piece;
  });
  socket.on("end", async () => {
    // Without a request, it was only a check of whether the folder is locked.
    const reply: Reply | undefined = received
      ? await handle(JSON.parse(received)).then(
          (result) => ({ result }),
          (error) => ({ problem: problemOf(error) }),
        )
      : undefined;
    socket.end(JSON.stringify(reply) ?? "");
  });
}

async function tryConnect(path: string): Promise<Socket | undefined> {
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

function socketOf(folder: string): string {
  const path = join(folder, "control");
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return path;
  throw wrongUsage(
    `The path of the data folder ${folder} is too long for a socket in it.`,
    "Give a shorter one with --data; a link will do.",
  );
}
