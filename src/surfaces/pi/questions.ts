import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Approval } from "../../core/event.ts";
import type { RunHandle } from "../../core/handle.ts";
import { spelledOut } from "../../core/printable.ts";
import { isInsideRun } from "../../run/nesting.ts";
import { errandCommand } from "./wording.ts";

/** A run's approvals, as pi's dialogs, one at a time. */
export class Questions {
  readonly #handle: RunHandle;
  readonly #context: ExtensionContext;
  readonly #agent: string;
  /** The client of a pi that errand is driving is no person. */
  readonly #canAsk: boolean;
  readonly #open = new Map<string, AbortController>();
  #queue = Promise.resolve();

  constructor(handle: RunHandle, context: ExtensionContext, agent: string) {
    this.#handle = handle;
    this.#context = context;
    this.#agent = agent;
    this.#canAsk = context.hasUI && !isInsideRun();
  }

  get advice(): string {
    return this.#open.size > 0 && !this.#canAsk
      ? `\nIn a terminal, run \`${errandCommand()} approve ${this.#handle.id}\`.`
      : "";
  }

  ask({ id, tool, detail, preview }: Approval): void {
    const withdrawal = new AbortController();
    const { signal } = withdrawal;
    this.#open.set(id, withdrawal);
    const put = async (): Promise<void> => {
      if (!this.#canAsk || signal.aborted) return;
      const message = spelledOut([detail, preview].filter(Boolean).join("\n\n"));
      const allowed = await this.#context.ui.confirm(spelledOut(`Let ${this.#agent} use ${tool}?`), message, {
        signal,
      });
      if (!signal.aborted) await this.#handle.decide(allowed, id);
    };
    // A dialog that fails leaves the run waiting, for `errand approve`.
    this.#queue = this.#queue.then(put).catch(() => {});
  }

  /** Closes the dialog for one approval, or all of them. */
  withdraw(only?: string): void {
    for (const [id, withdrawal] of this.#open) {
      if (id !== (only ?? id)) continue;
      withdrawal.abort();
      this.#open.delete(id);
    }
  }
}
