import { once } from "node:events";
import { closeSync, fstatSync, openSync, unlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { type Agent, locate, notInstalled } from "../../config/agents.ts";
import { Failure } from "../../core/failure.ts";
import type { Fields } from "../../core/json.ts";
import { DRIVERS } from "../../drivers/index.ts";
import type { Env } from "../../drivers/setup.ts";
import type { Transcripts } from "../../drivers/transcript.ts";
import { layout } from "../../store/layout.ts";
import { dismiss } from "../../system/child.ts";
import { readPieces, readRange } from "../../system/files.ts";
import { findFiles } from "../../system/find-files.ts";
import { stateFolder } from "../../system/home.ts";
import { newId } from "../../system/ids.ts";
import { elementLines } from "../../system/json-elements.ts";
import { JsonLines } from "../../system/json-lines.ts";
import { platform } from "../../system/platform/index.ts";
import { within } from "../../system/timing.ts";

// An id comes from an agent's output, and goes into a path or onto a command line.
const PLAIN_ID = /^\w[\w-]*$/;
const TIMEOUT_MS = 60_000;

type Take = (record: Fields) => void;

/** Reads one agent's transcripts, a record at a time. */
export class Sources {
  readonly #agent: Agent;
  readonly #transcripts: Transcripts;
  readonly #env: Env;

  constructor(agent: Agent, transcripts: Transcripts, env: Env) {
    this.#agent = agent;
    this.#transcripts = transcripts;
    this.#env = env;
  }

  /** Throws if there is no transcript, or some of it could not be read. `file` is its path, if that is known. */
  async read(conversation: string, take: Take, file?: string): Promise<void> {
    if (file) return split(readPieces(file), take);
    if (!PLAIN_ID.test(conversation)) throw unreadable("That is not an id.");
    const source = this.#transcripts.source(conversation, homedir(), this.#env);
    if ("args" in source) return this.#export(source.args, take);
    const files = findFiles(source);
    if (files.length === 0) throw unreadable(`It is not in ${source.folder}.`);
    for (const path of files) split(readPieces(path), take);
  }

  /** The subagents' transcripts that are kept with a conversation's, by id. */
  subagentFiles(conversation: string): Map<string, string> {
    const files = PLAIN_ID.test(conversation) && this.#transcripts.subagents?.(conversation, homedir(), this.#env);
    return new Map(files ? findFiles(files).map((path) => [basename(path, ".jsonl"), path]) : []);
  }

  async #export(args: string[], take: Take): Promise<void> {
    const program = locate(this.#agent, this.#env);
    if (!program) throw notInstalled(this.#agent);
    // A file and not a pipe: opencode exits 0 without waiting for a full pipe to drain.
    const path = scratchFile();
    const fd = openSync(path, "wx+", 0o600);
    try {
      unlinkSync(path);
      // Not in the workspace, whose own settings the agent would load.
      const cwd = stateFolder();
      const own = DRIVERS[this.#agent.driver].queryVariables?.(layout.temporary("queries"));
      const child = platform.spawnInto(fd, program, args, { cwd, env: { ...this.#env, ...own, PWD: cwd } });
      const [code] = (await within(TIMEOUT_MS, once(child, "exit"))) ?? [];
      await dismiss(child);
      if (code !== 0) throw unreadable(`\`${[basename(program), ...args].join(" ")}\` failed.`);
      split(elementLines(readRange(fd, 0, fstatSync(fd).size, new StringDecoder())), take);
    } finally {
      closeSync(fd);
    }
  }
}

function split(pieces: Iterable<string>, take: Take): void {
  let dropped = false;
  const lines = new JsonLines(scratchFile(), take, () => {
    dropped = true;
  });
  try {
    for (const piece of pieces) lines.push(piece);
    lines.endLine();
  } finally {
    lines.clear();
  }
  if (dropped) throw unreadable("A record in it is too large.");
}

function scratchFile(): string {
  return join(stateFolder(), `${newId()}.tmp`);
}

function unreadable(message: string): Failure {
  return new Failure("not_found", message, {
    remedy: "Run errand with the home and environment that the agent had.",
  });
}
