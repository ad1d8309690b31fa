import type { Approval, Delivery } from "../../core/event.ts";
import type { Problem } from "../../core/failure.ts";
import { addressOf } from "../../system/lease.ts";
import { firstMessage, reach, sendMessage } from "../../system/socket.ts";
import type { RunSpec } from "../spec.ts";

// One connection carries one JSON line to a keeper, and one back.

export type Message =
  | { op: "submit"; release: string; spec: RunSpec }
  /** The reply is a newline whenever the run's logs have grown, then the end of the connection once it has a receipt. */
  | { op: "watch"; run: string; attends: boolean }
  | { op: "cancel"; run: string }
  | { op: "decide"; run: string; approval: string | undefined; allowed: boolean }
  | { op: "tell"; run: string; text: string; teller: Teller }
  /** Asks an idle keeper to end its warm agent and exit. */
  | { op: "retire" };

/** Who has words for an agent. They must not steer one that has more rights than their own. */
export interface Teller {
  /** A calling model without autonomy. */
  isGranted: boolean;
  /** The run whose agent it is, if any. Null if that cannot be told. */
  inside?: string | null;
}

export interface Reply {
  /** For `submit`. If neither this nor `problem` is set, the keeper is closing and another must be started. */
  accepted?: boolean;
  problem?: Problem;
  /** For `decide`: the approval that was waiting, if one was. */
  decided?: Approval;
  /** For `tell`, unless the run's work is over. */
  delivery?: Delivery | undefined;
}

/** The one line that a new keeper prints. */
export interface Greeting {
  /** False if another keeper took the session first. */
  leased?: boolean;
  problem?: Problem;
}

/** A keeper's reply, or undefined if it is gone. */
export async function askKeeper(keeper: string, message: Message): Promise<Reply | undefined> {
  const socket = await reach(addressOf(keeper));
  if (!socket) return undefined;
  sendMessage(socket, message);
  const reply = await firstMessage<Reply>(socket);
  socket.destroy();
  return reply;
}
