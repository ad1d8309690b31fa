import type { Action, Happening } from "../core/event.ts";
import type { Fields } from "../core/json.ts";
import type { QuotaWindow } from "../core/quota.ts";
import type { Trouble } from "../core/trouble.ts";

export interface Turn {
  text: string;
  media: { path: string; mediaType: string; base64: string }[];
}

/** A dialogue's only ways to act. */
export interface Wire {
  /** Sends one JSON line to the agent. */
  write(message: object): void;
  emit(signal: Signal): void;
}

export type Signal =
  | Extract<Happening, { type: "agent" | "text" | "tool" | "denied" | "usage" | "warning" }>
  /** How much of its subscription's limits is left. */
  | { type: "quota"; windows: QuotaWindow[] }
  /** The text that follows is a new message. */
  | { type: "message" }
  /** The agent waits until `reply` is called. `reason` is for the model. A command would start in one of `folders`. */
  | {
      type: "request";
      action: Action;
      preview?: string | undefined;
      folders?: string[];
      reply(allowed: boolean, reason: string): void;
    }
  /** The agent will try again by itself. */
  | ({ type: "retry" } & Trouble)
  /** The turn has failed. With `fatal`, the agent will not end it, so it must be stopped. */
  | ({ type: "trouble"; fatal?: boolean } & Trouble)
  /** The agent's own end of turn. `answer` replaces the streamed text where the agent states one. */
  | { type: "end"; answer?: string | undefined; structured?: unknown };

/** The protocol with one running process. */
export interface Dialogue {
  /** Begins a turn, after the handshake if that is still under way. */
  send(turn: Turn): void;
  /** Adds words to the turn that is under way, or returns false if it cannot. `onRead` is called once the agent has them. */
  steer?(text: string, onRead: () => void): boolean;
  /** One JSON line from the agent. It may be anything, and must never throw. */
  receive(record: Fields): void;
  /** One line of the agent's stderr. */
  readStderr?(line: string): void;
  /** The end of the agent's own log, when the run has failed for no clear reason. */
  readLog?(log: string): void;
  /** Asks the agent to end its turn and keep its history. */
  interrupt?(): void;
}
