import { Failure, type Problem } from "../../core/failure.ts";
import { loadBundle } from "../../system/install.ts";
import type { Terminal } from "./terminal.ts";

interface Options {
  port?: number;
  open: boolean;
}

interface Server {
  serve(options: Options): Promise<{ address: string } | { problem: Problem }>;
}

export async function boardCommand({ out, err }: Terminal, options: Options): Promise<void> {
  const served = await loadBundle<Server>("board").serve(options);
  if ("problem" in served) throw Failure.from(served.problem);
  out.line(served.address);
  err.line("errand: whoever has that address can steer your runs. Ctrl-C stops the board, and no run.", "dim");
}
