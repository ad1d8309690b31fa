import { loadBundle } from "../system/install.ts";

/** What errand knows of command lines. It loads on first use. */
export function shell(): typeof import("./main.ts") {
  return loadBundle("shell");
}
