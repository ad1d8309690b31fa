import { writeSync } from "node:fs";
import { parse } from "node:path";
import { Failure, type Problem } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import { oneLine } from "../core/printable.ts";
import { errorCode } from "./files.ts";
import { folderVariables, stateFolder } from "./home.ts";
import { detachedArguments } from "./install.ts";
import { platform } from "./platform/index.ts";

/** Starts one of errand's bundles outside this process's tree, and resolves to the one line that it `greet`s with. */
export function startDetached<T>(bundle: string, args: readonly string[]): Promise<T> {
  const { NODE_OPTIONS: _, ...env } = process.env;
  const streams = platform.detach([...detachedArguments(bundle), ...args], {
    // It must not hold on to the caller's folder.
    cwd: parse(stateFolder()).root,
    env: { ...env, ...folderVariables() },
  });
  return new Promise((resolve, reject) => {
    let line = "";
    let complaints = "";
    const [stdout, stderr] = streams.map((stream) => stream.setEncoding("utf8").on("error", reject));
    stderr?.on("data", (piece: string) => {
      complaints += piece;
    });
    stdout?.on("end", () => {
      const remedy = "Try again. If nobody killed it, check the machine's memory, then report this.";
      reject(new Failure("system_error", `errand's ${bundle} process died: ${oneLine(complaints, 500)}`, { remedy }));
    });
    stdout?.on("data", (piece: string) => {
      line += piece;
      if (!piece.includes("\n")) return;
      for (const stream of streams) stream.destroy();
      const greeting = (parseJson(line) ?? {}) as T & { problem?: Problem };
      if (greeting.problem) reject(Failure.from(greeting.problem));
      else resolve(greeting);
    });
  });
}

/** Tells the process that started this one how that went. A `problem` is thrown there. */
export function greet(greeting: object): void {
  const line = Buffer.from(`${JSON.stringify(greeting)}\n`);
  // Not process.stdout, whose write may still be pending at an exit.
  for (let sent = 0; sent < line.length; ) {
    try {
      sent += writeSync(1, line, sent);
    } catch (error) {
      // Anything else means that the starter is gone.
      if (errorCode(error) !== "EAGAIN") return;
    }
  }
}
