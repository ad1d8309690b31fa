import { homedir } from "node:os";
import { Failure, messageOf } from "../../core/failure.ts";
import { oneLine } from "../../core/printable.ts";
import { Secrets } from "../../core/secrets.ts";
import { type Capture, type Captured, capture, dismiss } from "../../system/child.ts";

const TIMEOUT_MS = 60_000;

/** A host's own command line. */
export class HostProgram {
  readonly #path: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(path: string, env: NodeJS.ProcessEnv) {
    this.#path = path;
    this.#env = env;
  }

  async ask(args: string[], options?: Partial<Capture>): Promise<Captured> {
    // Not in this folder, whose project config would be mixed with the user's.
    const cwd = homedir();
    try {
      return await capture(this.#path, args, {
        cwd,
        // Otherwise `claude mcp` starts to renew its login, and may exit before that is saved.
        env: { ...this.#env, PWD: cwd, CLAUDE_CODE_SIMPLE: "1" },
        end: dismiss,
        timeoutMs: TIMEOUT_MS,
        ...options,
      });
    } catch (error) {
      throw new Failure("not_installed", `${this.#path} cannot be started: ${messageOf(error)}`, {
        remedy: "Install it again.",
      });
    }
  }

  async run(args: string[]): Promise<void> {
    const reply = await this.ask(args);
    if (reply.code !== 0) throw this.failure(args, reply);
  }

  failure(args: string[], { stdout, stderr, timedOut }: Captured): Failure {
    const said = timedOut ? "it did not answer in time." : oneLine(new Secrets(this.#env).hide(stderr || stdout), 300);
    const message = `\`${[this.#path, ...args.slice(0, 2)].join(" ")}\` failed: ${said || "it printed nothing."}`;
    return new Failure("agent_error", message, {
      remedy: "Correct that, or update the program. `errand setup other` prints the entry to add by hand.",
    });
  }
}
