import { type Command, Option } from "commander";
import { parseDuration, parseMoment } from "../../core/duration.ts";
import { Failure } from "../../core/failure.ts";
import { isFields } from "../../core/json.ts";
import { POSTURES } from "../../core/permissions.ts";
import type { FullRequest } from "../../run/request.ts";
import { absolute } from "../../system/paths.ts";
import { readUserJson } from "../../system/user-text.ts";
import { collect, wholeNumber } from "./options.ts";

interface Entry {
  flags: string;
  help: string;
  /** Turns what was typed into the field's value. */
  parse?(value: string, earlier: unknown): unknown;
  choices?: readonly string[];
  /** The commands that take it, besides `run`. */
  also?: ("ask" | "race" | "review")[];
}

/** The flags that set a request's fields, under their headings in the help. */
const GROUPS: Record<string, { [Field in keyof FullRequest]?: Entry }> = {
  "Agent:": {
    agent: { flags: "-a, --agent <name>", help: "see `errand agents` (default: config `agent`)" },
    model: { flags: "--model <name>", help: "see `errand models`", also: ["ask", "review"] },
    effort: { flags: "--effort <level>", help: "how hard the model thinks", also: ["ask", "race", "review"] },
    session: {
      flags: "-s, --session <name>",
      help: "continue this session, or start it under this name",
      also: ["ask"],
    },
    conversation: {
      flags: "--conversation <id>",
      help: "continue a conversation by the agent's own id",
      also: ["ask"],
    },
  },
  "Workspace:": {
    worktree: { flags: "-w, --worktree", help: "work in a private copy of your tree; see `diff` and `apply`" },
    cwd: { flags: "-C, --cwd <dir>", help: "the workspace (default: this folder)", also: ["ask", "race"] },
    addDirs: {
      flags: "--add-dir <dir>",
      help: "another folder for the workspace; repeatable",
      parse: collect,
      also: ["ask", "race"],
    },
  },
  "Permissions:": {
    posture: {
      flags: "--posture <posture>",
      help: "what the agent may do (default: config `posture`, else edit)",
      choices: POSTURES,
      also: ["race"],
    },
    allowCommands: {
      flags: "--allow-command <start>",
      help: "under edit, a command that starts so may run; repeatable",
      parse: collect,
      also: ["race"],
    },
    sandbox: { flags: "--sandbox", help: "the OS confines writes to the workspace", also: ["race"] },
    agentSandbox: { flags: "--agent-sandbox", help: "turn on the agent's own sandbox for commands", also: ["ask"] },
  },
  "Checks:": {
    checks: {
      flags: "--check <command>",
      help: "run this afterwards, and fail unless it passes; repeatable",
      parse: collect,
      also: ["race"],
    },
    fix: {
      flags: "--fix <n>",
      help: "send failed checks back to the agent, up to this many times",
      parse: (value) => (value === "0" ? 0 : wholeNumber(value)),
      also: ["race"],
    },
    schema: {
      flags: "--schema <file>",
      help: "a JSON Schema that the answer must pass",
      parse: readSchema,
      also: ["ask"],
    },
  },
  "Limits:": {
    timeoutMs: {
      flags: "--timeout <duration>",
      help: "stop after this long (default: 30m)",
      parse: (value) => parseDuration(value, "--timeout"),
      also: ["ask", "race", "review"],
    },
    deadline: {
      flags: "--deadline <time>",
      help: "stop at this time: epoch seconds or ISO",
      parse: (value) => parseMoment(value, "--deadline"),
      also: ["ask", "race"],
    },
    maxTokens: {
      flags: "--max-tokens <n>",
      help: "stop past this many input and output tokens",
      parse: wholeNumber,
      also: ["ask", "race"],
    },
  },
  "Prompt:": {
    attachments: {
      flags: "--attach <file>",
      help: "a file to send along, such as text or an image; repeatable",
      parse: collect,
      also: ["ask", "race"],
    },
  },
};

/** Gives a command the flags that it takes. Their values reach its action under the names of the request's fields. */
export function requesting(command: Command): Command {
  for (const [heading, entries] of Object.entries(GROUPS)) {
    for (const [field, { flags, help, parse, choices, also = [] }] of Object.entries(entries)) {
      if (!["run", ...also].includes(command.name())) continue;
      const option = new Option(flags, help).helpGroup(heading);
      option.attributeName = () => field;
      if (parse) option.argParser(parse);
      command.addOption(choices ? option.choices(choices) : option);
    }
  }
  return command;
}

function readSchema(path: string): Record<string, unknown> {
  const schema = readUserJson(absolute(path), "The schema file");
  if (isFields(schema)) return schema;
  throw new Failure("usage", `The schema file ${path} does not hold a JSON object.`, {
    remedy: 'Write a JSON Schema, such as {"type": "object"}.',
  });
}
