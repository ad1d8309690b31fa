import type { Approval } from "../../core/event.ts";
import type { Problem } from "../../core/failure.ts";
import { layout } from "../../store/layout.ts";
import { remove } from "../../system/files.ts";
import { firstMessage, reach, sendMessage } from "../../system/socket.ts";
import type { Plan } from "../preflight.ts";

// One connection carries one JSON line to a keeper, and one back. Each keeper has an address of its
// own, never reused, so a connection that succeeds proves that this very keeper is alive.

export type Message =
  | { op: "submit"; release: string; plan: Plan }
  /** The reply is a newline whenever the run's logs have grown, then the end of the connection once it has a receipt. */
  | { op: "watch"; run: string; attends: boolean }
  | { op: "cancel"; run: string }
  | { op: "decide"; run: string; approval: string | undefined; allowed: boolean }
  /** Asks an idle keeper to end its warm agent and exit. */
  | { op: "retire" };

export interface Reply {
  /** For `submit`. If neither this nor `problem` is set, the keeper is closing and another must be started. */
  accepted?: boolean;
  problem?: Problem;
  /** For `decide`: the approval that was waiting, if one was. */
  decided?: Approval;
}

/** The one line that a new keeper prints. */
export interface Greeting {
  /** False if another keeper took the session first. */
  leased?: boolean;
  problem?: Problem;
}

/** A keeper's reply, or undefined if it is gone. */
export async function tell(keeper: string, message: Message): Promise<Reply | undefined> {
  const socket = await reach(layout.socket(keeper));
  if (!socket) return undefined;
  sendMessage(socket, message);
  const reply = await firstMessage<Reply>(socket);
  socket.destroy();
  return reply;
}

export async function isAlive(keeper: string): Promise<boolean> {
  const socket = await reach(layout.socket(keeper));
  socket?.destroy();
  return socket !== undefined;
}

/** A socket's file outlives its listener. A named pipe does not. */
export function clearAddress(listener: string): void {
  if (process.platform !== "win32") remove(layout.socket(listener));
}

/** The variable that marks every process which a keeper's agents start. */
export function markerOf(keeper: string): string {
  return `ERRAND_TREE_${keeper}`;
}
