import { closeSync, constants, existsSync, fstatSync, openSync, readSync } from "node:fs";
import { Failure, type FailureCode, messageOf } from "../core/failure.ts";
import { errorCode } from "./files.ts";

/** Without O_NONBLOCK, opening a named pipe waits for a writer, and nothing can interrupt that. */
export const READ_AT_ONCE = constants.O_RDONLY | constants.O_NONBLOCK;
export const PIECE = 2 ** 16;
export const LARGEST_SETTINGS = 2 ** 20;

const REASONS: Record<string, string> = {
  ENOENT: "does not exist",
  EISDIR: "is a folder",
  EACCES: "is not readable",
};

/** The bytes of a user's file, which may not be a pipe or a device. `role` starts each message, as in "The config file". */
export function readUserFile(path: string, role: string, limit: number, code: FailureCode = "usage"): Buffer {
  let fd: number | undefined;
  try {
    fd = openSync(path, READ_AT_ONCE);
    const stats = fstatSync(fd);
    // A folder is left to fail, with its own reason.
    if (!stats.isFile() && !stats.isDirectory()) throw notAFile(path, role, code);
    const bytes = stats.size <= limit && readUpTo(fd, stats.size, limit);
    if (bytes) return bytes;
    throw tooLarge(`${role} ${path}`, limit, code);
  } catch (error) {
    throw unreadable(path, role, error, code);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** The text of a small file of the user's. */
export function readUserText(path: string, role: string, code: FailureCode = "usage"): string {
  return decodeUserText(readUserFile(path, role, LARGEST_SETTINGS, code), `${role} ${path}`, code);
}

/** The text of a small file that another program keeps. It is empty if the file is missing or of no use. */
export function peekAt(path: string): string {
  try {
    return existsSync(path) ? readUserText(path, "") : "";
  } catch {
    return "";
  }
}

/** The stated size is only a hint: a file may be growing, and those under /proc state none. */
function readUpTo(fd: number, statedSize: number, limit: number): Buffer | undefined {
  const pieces: Buffer[] = [];
  for (let size = 0; size <= limit; ) {
    const room = Buffer.allocUnsafe(Math.max(statedSize - size, PIECE));
    const length = readSync(fd, room);
    if (length === 0) return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
    pieces.push(room.subarray(0, length));
    size += length;
  }
  return undefined;
}

export function tooLarge(subject: string, limit: number, code: FailureCode = "usage"): Failure {
  return new Failure(code, `${subject} is over ${limit / 2 ** 20} MB.`, {
    remedy:
      limit > LARGEST_SETTINGS && code === "usage"
        ? "Put the material in files in the workspace, and name them in a shorter prompt."
        : "Check that it is the right one, or shorten it.",
  });
}

export function notAFile(path: string, role: string, code: FailureCode = "usage"): Failure {
  return new Failure(code, `${role} ${path} is a pipe or a device.`, { remedy: "Use an ordinary file." });
}

export function unreadable(path: string, role: string, error: unknown, code: FailureCode = "usage"): Failure {
  if (error instanceof Failure) return error;
  const reason = REASONS[errorCode(error) ?? ""] ?? `cannot be read (${messageOf(error)})`;
  return new Failure(code, `${role} ${path} ${reason}.`, { remedy: "Check the path and its permissions." });
}

export function decodeUserText(bytes: Uint8Array, subject: string, code: FailureCode = "usage"): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Failure(code, `${subject} is not UTF-8 text.`, { remedy: "Save it as UTF-8." });
  }
}

export function readUserJson(path: string, role: string, code: FailureCode = "usage"): unknown {
  return parseUserJson(readUserText(path, role, code), `${role} ${path}`, code);
}

export function parseUserJson(source: string, subject: string, code: FailureCode = "usage"): unknown {
  try {
    return JSON.parse(source);
  } catch (error) {
    // V8 quotes the text around the error, which in a config file may be a key.
    const reason = messageOf(error).replace(/, (\.\.\.)?".*/s, "");
    throw new Failure(code, `${subject} is not valid JSON: ${reason}.`, {
      remedy: "Correct it. JSON takes straight double quotes, and no comments or trailing commas.",
    });
  }
}
