import { type Fields, fields, isFields, number, text } from "../core/json.ts";
import type { Wire } from "./dialogue.ts";

export interface RpcError {
  code: number | undefined;
  message: string;
}

export interface RpcHandlers {
  notified(method: string, params: Fields): void;
  /** Returns false for a method that is not served. */
  asked(method: string, params: Fields, reply: (result: object) => void): boolean;
}

/**
 * JSON-RPC over a wire. It uses callbacks, not promises: a reply must take effect before
 * the next line is read, or the end of a turn could overtake its text.
 */
export class Rpc {
  readonly #wire: Wire;
  readonly #handlers: RpcHandlers;
  readonly #pending = new Map<unknown, { done(result: Fields): void; failed(error: RpcError): void }>();
  #lastId = 0;

  constructor(wire: Wire, handlers: RpcHandlers) {
    this.#wire = wire;
    this.#handlers = handlers;
  }

  /** Without `failed`, an error ends the run. */
  call(method: string, params: object, done: (result: Fields) => void, failed?: (error: RpcError) => void): void {
    const id = ++this.#lastId;
    const fatal = ({ message }: RpcError): void => this.#wire.emit({ type: "trouble", message, fatal: true });
    this.#pending.set(id, { done, failed: failed ?? fatal });
    this.#wire.write({ jsonrpc: "2.0", id, method, params });
  }

  notify(method: string, params: object): void {
    this.#wire.write({ jsonrpc: "2.0", method, params });
  }

  receive({ id, method, params, result, error }: Fields): void {
    if (typeof method !== "string") {
      const call = this.#pending.get(id);
      this.#pending.delete(id);
      if (!isFields(error)) call?.done(fields(result));
      else call?.failed({ code: number(error.code), message: text(error.message) ?? "The agent gave no reason." });
    } else if (id === undefined) {
      this.#handlers.notified(method, fields(params));
    } else if (
      !this.#handlers.asked(method, fields(params), (result) => this.#wire.write({ jsonrpc: "2.0", id, result }))
    ) {
      this.#wire.write({ jsonrpc: "2.0", id, error: { code: -32601, message: `errand does not serve ${method}` } });
    }
  }
}
