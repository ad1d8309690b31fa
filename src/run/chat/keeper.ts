import type { Server, Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../core/failure.ts";
import { layout } from "../../store/layout.ts";
import { readRun, storedReceipt } from "../../store/runs.ts";
import { runsOf } from "../../store/sessions.ts";
import { newId } from "../../system/ids.ts";
import { addressOf, leaseHolder, takeLease } from "../../system/lease.ts";
import { listen } from "../../system/socket.ts";
import { Job } from "../job.ts";
import { askKeeper, type Reply } from "../keeper/protocol.ts";
import { type Question, serve } from "../keeper/serve.ts";
import { clearKeeper, recoverOthers } from "../recovery.ts";
import type { RunSpec } from "../spec.ts";

/** How long a warm keeper has to end its agent and leave. */
const HANDOVER_MS = 20_000;

/** This process as a session's keeper, for the length of one chat. A detached keeper has no terminal to give. */
export class ChatKeeper {
  readonly #id = newId();
  readonly #session: string;
  readonly #sockets = new Set<Socket>();
  readonly #jobs = new Map<string, Job>();
  #server: Server | undefined;

  constructor(session: string) {
    this.#session = session;
  }

  /** Takes the session over from an idle keeper, for this chat. Throws if one is at work. */
  async take(spec: RunSpec): Promise<Job> {
    this.#server = await listen(addressOf(this.#id), (socket) => {
      this.#sockets.add(socket.on("close", () => this.#sockets.delete(socket)));
      void serve(socket, this.#jobs, (question, job) => this.#answer(question, job));
    });
    const limit = Date.now() + HANDOVER_MS;
    while (!(await takeLease(layout.session(this.#session, "leases"), this.#id))) {
      const holder = leaseHolder(layout.session(this.#session, "leases"));
      const busy = runsOf(this.#session).find((run) => !storedReceipt(run) && readRun(run)?.keeper === holder);
      if (busy) {
        throw new Failure("unsupported", `The session is in use by run ${busy}.`, {
          remedy: `Wait for it with \`errand wait ${busy}\`, or stop it with \`errand cancel ${busy}\`.`,
        });
      }
      if (Date.now() > limit)
        throw new Failure("unsupported", "The session's keeper did not give it up.", { remedy: "Try again." });
      if (holder) await askKeeper(holder, { op: "retire" });
      await sleep(25);
    }
    await recoverOthers(this.#session, this.#id);
    const job = new Job(spec, this.#id);
    this.#jobs.set(job.id, job);
    return job;
  }

  /** Frees the session, and tells whoever watches that the receipt is there. */
  leave(): void {
    this.#server?.close();
    clearKeeper(this.#session, this.#id);
    for (const socket of this.#sockets) socket.destroy();
  }

  #answer({ op }: Question, job: Job | undefined): Reply {
    if (op === "cancel")
      job?.stop({ code: "cancelled", message: "The chat was cancelled.", remedy: resumeAdvice(this.#session) });
    const [chat] = this.#jobs.keys();
    if (op !== "submit" || !chat) return {};
    // A run is not queued behind a chat, which may stay open for days.
    const remedy = `Leave that chat, or stop it with \`errand cancel ${chat}\`.`;
    return { problem: { code: "unsupported", message: "The session is open in a chat.", remedy } };
  }
}

export function resumeAdvice(session: string): string {
  return `Its changes are kept. Go back with \`errand session resume ${session}\`.`;
}
