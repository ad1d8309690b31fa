// Input that may come through a pipe, and so may be endless or never come.
import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../core/failure.ts";
import { errorCode } from "./files.ts";
import { unlessAborted, withTimeLimit } from "./timing.ts";
import { PIECE, READ_AT_ONCE, readUserFile, tooLarge, unreadable } from "./user-text.ts";

/** Even past its deadline, input that is there already is read, so that the run gets its receipt. */
const SHORTEST_WAIT_MS = 500;

/** A pipe gives its bytes once, and all the runs of a race need them. */
const underWay = new Map<string, Promise<Buffer>>();

export interface Wait {
  /** Epoch milliseconds. */
  deadline?: number | undefined;
  signal?: AbortSignal | undefined;
}

/** Like `readUserFile`, and it also takes a pipe or a device. */
export async function readUserInput(path: string, role: string, limit: number, wait: Wait): Promise<Buffer> {
  try {
    const stats = statSync(path);
    if (stats.isFile() || stats.isDirectory()) return readUserFile(path, role, limit);
    const read =
      underWay.get(path) ??
      gather((stop) => piecesOf(path, stop), `${role} ${path}`, limit, wait).finally(() => underWay.delete(path));
    underWay.set(path, read);
    return await read;
  } catch (error) {
    throw unreadable(path, role, error);
  }
}

/** All of a stream, such as stdin. `subject` starts each message. */
export function readUserStream(stream: NodeJS.ReadStream, subject: string, limit: number, wait: Wait): Promise<Buffer> {
  return gather(() => stream, subject, limit, wait).catch((error) => {
    stream.destroy();
    throw error;
  });
}

async function gather(
  open: (stop: AbortSignal) => AsyncIterable<Buffer>,
  subject: string,
  limit: number,
  { deadline, signal }: Wait,
): Promise<Buffer> {
  const read = async (stop: AbortSignal): Promise<Buffer> => {
    const pieces: Buffer[] = [];
    let size = 0;
    for await (const piece of open(stop)) {
      pieces.push(piece);
      size += piece.length;
      if (size > limit) throw tooLarge(subject, limit);
    }
    return Buffer.concat(pieces);
  };
  const late = (): Failure =>
    new Failure("deadline", `${subject} had not ended by the run's deadline.`, {
      remedy: "Check that something writes to it, and then closes it.",
    });
  const ms = deadline === undefined ? undefined : Math.max(deadline - Date.now(), SHORTEST_WAIT_MS);
  return withTimeLimit(ms, signal, (stop) => unlessAborted(read(stop), stop), late).catch((error) => {
    if (!signal?.aborted) throw error;
    throw new Failure("cancelled", `${subject} was still being read at the cancel.`, { remedy: "Run it again." });
  });
}

/** Polled, because a blocked read cannot be called off, and macOS does not report that a named pipe was closed. */
async function* piecesOf(path: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  const fd = openSync(path, READ_AT_ONCE);
  try {
    const room = Buffer.allocUnsafe(PIECE);
    // Until its writer comes, a named pipe reads as if it had ended. An inherited one has had its writer.
    let awaitsWriter = fstatSync(fd).isFIFO() && !/^\/(dev\/(fd\/|stdin$)|proc\/)/.test(path);
    for (let idle = 0; ; ) {
      const length = readNow(fd, room);
      if (length === 0 && !awaitsWriter) return;
      if (length !== 0) awaitsWriter = false;
      idle = length ? 0 : idle + 1;
      if (length) yield Buffer.from(room.subarray(0, length));
      else await sleep(Math.min(idle, 50), undefined, { signal });
      signal.throwIfAborted();
    }
  } finally {
    closeSync(fd);
  }
}

/** Undefined if the writer has nothing yet. */
function readNow(fd: number, room: Buffer): number | undefined {
  try {
    return readSync(fd, room);
  } catch (error) {
    if (errorCode(error) === "EAGAIN") return undefined;
    throw error;
  }
}
