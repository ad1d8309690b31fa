import { NETWORK } from "./denials.ts";
import type { Action, Approval, Happening, Usage } from "./event.ts";
import { clip } from "./printable.ts";
import type { Receipt } from "./receipt.ts";

// A runaway agent must not grow a receipt without bound. The event log has the rest.
const MOST_LISTED = 200;

/**
 * Folds a run's events into its receipt so far. The keeper does this live, and a reader does it
 * again from the log when the keeper has died, so the two cannot disagree.
 */
export class Progress {
  /** Whether the agent has said anything since the last denial. */
  spokeSinceDenial = true;
  lastDenial: Action | undefined;
  deniedEdit: Action | undefined;
  readonly denials: Action[] = [];
  /** The last edit and the last command that ran to their end. */
  readonly did: Partial<Record<Action["kind"], Action>> = {};
  readonly #receipt: Receipt;
  readonly #waiting = new Map<string, Approval>();

  constructor(draft: Receipt) {
    this.#receipt = structuredClone(draft);
  }

  get usage(): Usage {
    return this.#receipt.usage;
  }

  get receipt(): Receipt {
    const [approval] = this.#waiting.values();
    return approval ? { ...this.#receipt, outcome: "waiting", approval } : { ...this.#receipt };
  }

  add(event: Happening): void {
    const receipt = this.#receipt;
    switch (event.type) {
      case "started":
        // Checks of an earlier turn say nothing of this one.
        receipt.checks = [];
        receipt.command = event.command;
        if (event.sandbox) receipt.sandbox = event.sandbox;
        receipt.posture.flags = event.flags;
        receipt.bound.agentTimeout = event.agentTimeout;
        break;
      case "sent": {
        const { run, bytes, untracked } = event;
        receipt.gateway = { ...receipt.gateway, run, charged: null, uploaded: { bytes, untracked } };
        break;
      }
      case "agent":
        receipt.agent.version = event.version ?? receipt.agent.version;
        receipt.model.observed = event.model ?? receipt.model.observed;
        receipt.conversation = event.conversation ?? receipt.conversation;
        break;
      case "text":
        this.spokeSinceDenial ||= event.text.trim() !== "";
        break;
      case "tool":
        if (event.status === "done") this.did[event.kind] = event;
        break;
      case "approval": {
        const { id, tool, kind, detail, paths, preview } = event;
        this.#waiting.set(id, { id, tool, kind, detail, ...(paths && { paths }), ...(preview && { preview }) });
        break;
      }
      case "decision":
        this.#waiting.delete(event.id);
        break;
      case "denied":
        if (receipt.denied.length < MOST_LISTED) {
          receipt.denied.push({ tool: event.tool, detail: clip(event.detail, 2000) });
          this.denials.push(event);
        }
        // A refused connection fails a command, and does not end a turn.
        if (event.tool === NETWORK) break;
        this.lastDenial = event;
        if (event.kind === "edit") this.deniedEdit = event;
        if (!event.late) this.spokeSinceDenial = false;
        break;
      case "usage":
        for (const key of ["input", "cached", "output", "costUsd"] as const) {
          const amount = event[key];
          // Rounded, or a sum of costs shows binary noise.
          if (typeof amount === "number") receipt.usage[key] = +((receipt.usage[key] ?? 0) + amount).toFixed(9);
        }
        break;
      case "check":
        if (event.status !== "started") {
          const { command, exitCode, log, tail } = event;
          receipt.checks.push({ command, exitCode, log, ...(tail !== undefined && { tail }) });
        }
        break;
      case "setup":
        if (event.status !== "started")
          receipt.setup = { command: event.command, status: event.status, log: event.log };
        break;
      case "artifact":
        receipt.artifacts.push(event.path);
        break;
      case "fix":
        receipt.fixes = event.attempt;
        receipt.checks = [];
        break;
      case "warning":
        if (receipt.warnings.length < MOST_LISTED && !receipt.warnings.includes(event.message)) {
          receipt.warnings.push(event.message);
        }
        break;
    }
  }

  /** The receipt of a run that is over. */
  close(ending: Partial<Receipt> & Pick<Receipt, "outcome" | "error" | "endedAt">): Receipt {
    return { ...this.#receipt, ...ending };
  }
}
