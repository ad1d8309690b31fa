import { block } from "./timing.ts";

const HELD = ["EPERM", "EACCES", "EBUSY", "ENOTEMPTY"];
const PAUSES_MS = [5, 10, 20, 40, 80, 160, 320, 640, 1280];

/** Does something to a file. On Windows that fails while a virus scanner or an indexer has it open, so it is tried again. */
export const retryOnFileLock: <T>(act: () => T) => T = process.platform === "win32" ? retryWhileHeld : (act) => act();

export function retryWhileHeld<T>(act: () => T, pause = block): T {
  for (const ms of PAUSES_MS) {
    try {
      return act();
    } catch (error) {
      if (!HELD.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
      pause(ms);
    }
  }
  return act();
}
