import { type Command, Option } from "commander";
import { parseDuration, parseMoment } from "../../core/duration.ts";
import { POSTURES } from "../../core/permissions.ts";
import type { FullRequest } from "../../run/request.ts";
import { collect, wholeNumber } from "./options.ts";

/** Turns what was typed into the field's value. A list gives the values that it may have. */
type Parser = ((value: string, earlier: never) => unknown) | readonly string[];

/** The flags that set a request's fields, under their headings in the help. */
const GROUPS: Record<string, { [Field in keyof FullRequest]?: [flags: string, help: string, parse?: Parser] }> = {
  "Agent:": {
    agent: ["-a, --agent <name>", "see `errand agents` (default: config `agent`)"],
    model: ["--model <name>", "see `errand models`"],
    effort: ["--effort <level>", "how hard the model thinks"],
    session: ["-s, --session <name>", "continue this session, or start it under this name"],
    conversation: ["--conversation <id>", "continue a conversation by the agent's own id"],
  },
  "Workspace:": {
    worktree: ["-w, --worktree", "work in a private copy of your tree; see `diff` and `apply`"],
    cwd: ["-C, --cwd <dir>", "the workspace (default: this folder)"],
    addDirs: ["--add-dir <dir>", "another folder for the workspace; repeatable", collect],
  },
  "Permissions:": {
    posture: ["--posture <posture>", "what the agent may do (default: config `posture`, else edit)", POSTURES],
    allowCommands: ["--allow-command <start>", "under edit, a command that starts so may run; repeatable", collect],
    allowHosts: ["--allow-host <host>", "under confined, this may be reached; repeatable", collect],
    allowEnv: ["--allow-env <name>", "under confined, pass this secret variable; repeatable", collect],
    sandbox: ["--sandbox", "the OS confines writes to the workspace"],
    agentSandbox: ["--agent-sandbox", "turn on the agent's own sandbox for commands"],
  },
  "Proof:": {
    test: ["--test <command>", "prove the work with this, in clean copies (default: `test` in .errand.json)"],
    mayEdit: ["--may-edit <glob>", "tests or harness that the task may change or delete; repeatable", collect],
    mayFail: ["--may-fail <name>", "a test that failed before, and may go on failing; repeatable", collect],
    keepTests: ["--keep-tests", "fail if a passing test now expects other behaviour"],
    holdout: ["--holdout <dir>", "tests outside the workspace, which only the proof sees"],
  },
  "Checks:": {
    checks: ["--check <command>", "run this afterwards, and fail unless it passes; repeatable", collect],
    fix: ["--fix <n>", "send a failed check or proof back to the agent, up to this many times", count],
    schema: ["--schema <file>", "a JSON Schema that the answer must pass"],
  },
  "Limits:": {
    timeoutMs: ["--timeout <duration>", "stop after this long (default: 30m)", (ms) => parseDuration(ms, "--timeout")],
    deadline: ["--deadline <time>", "stop at this time: epoch seconds or ISO", (at) => parseMoment(at, "--deadline")],
    maxTokens: ["--max-tokens <n>", "stop past this many input and output tokens", wholeNumber],
  },
  "Prompt:": {
    attachments: ["--attach <file>", "a text or an image to send along, or - for piped input; repeatable", collect],
  },
};

const SHARED = ["effort", "cwd", "addDirs", "timeoutMs", "deadline", "maxTokens", "attachments"] as const;

const PROOF = ["test", "mayEdit", "mayFail", "keepTests", "holdout"] as const;

const WORK = ["posture", "allowCommands", "allowHosts", "allowEnv", "sandbox", "checks", "fix"] as const;

/** The fields that each command takes. `run` takes them all. */
const FIELDS: Record<string, (keyof FullRequest)[]> = {
  ask: [...SHARED, "model", "session", "conversation", "agentSandbox", "schema"],
  prove: [...PROOF, "cwd", "timeoutMs"],
  race: [...SHARED, ...PROOF, ...WORK],
  batch: [...SHARED, ...PROOF, ...WORK, "agent", "model", "agentSandbox"],
  review: ["model", "effort", "timeoutMs"],
};

/**
 * Gives a command the flags that it takes. Their values reach its action under the names of the request's fields.
 * `help` is for those that mean more to it than to a run.
 */
export function requesting(command: Command, help: { [Field in keyof FullRequest]?: string } = {}): Command {
  for (const [heading, entries] of Object.entries(GROUPS)) {
    for (const field of Object.keys(entries) as (keyof FullRequest)[])
      if (FIELDS[command.name()]?.includes(field) ?? true)
        command.addOption(requestOption(field, help[field]).helpGroup(heading));
  }
  if (["run", "race", "batch"].includes(command.name()))
    command.addOption(new Option("--no-test", "prove nothing").helpGroup("Proof:"));
  return command;
}

/** The flag that sets one field. */
export function requestOption(field: keyof FullRequest, ownHelp?: string): Option {
  const [flags = "", help, parse] = Object.values(GROUPS).find((group) => field in group)?.[field] ?? [];
  const option = new Option(flags, ownHelp ?? help);
  option.attributeName = () => field;
  if (typeof parse === "function") option.argParser(parse as (value: string) => unknown);
  else if (parse) option.choices(parse);
  return option;
}

function count(value: string): number {
  return value === "0" ? 0 : wholeNumber(value);
}
