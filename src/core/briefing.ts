import type { Permissions } from "./permissions.ts";
import { type Criteria, noticeOf } from "./proof.ts";

export interface Briefing {
  permissions: Permissions;
  /** The agent's own sandbox confines its commands, so errand does not refuse them. */
  confinesCommands: boolean;
  /** Whether commands that only look may run, and these checks too. */
  looks: boolean;
  checks: readonly string[];
  test?: Criteria | undefined;
  attended: boolean;
  instructions: string | null;
  addDirs: readonly string[];
  schema: object | null;
  /** Attached text files, sent whole. */
  documents: readonly { path: string; content: string }[];
  /** Attached files that the agent must open itself. */
  paths: readonly string[];
}

/**
 * The message for the agent: what it should know first, then the prompt, last and unchanged.
 * There is always a first line, because agents run a message that starts with `/` as a command.
 */
export function compose(prompt: string, briefing: Briefing): string {
  const { instructions, addDirs, schema, documents, paths } = briefing;
  return [
    `[errand] ${rules(briefing)}`,
    briefing.test && !prompt.endsWith(noticeOf(briefing.test)) && noticeOf(briefing.test),
    instructions,
    addDirs.length > 0 && `These folders are part of the workspace too:\n${addDirs.join("\n")}`,
    schema && `Your final answer must be JSON alone, valid against this schema:\n${JSON.stringify(schema)}`,
    ...documents.map(({ path, content }) => `<attachment path=${JSON.stringify(path)}>\n${content}\n</attachment>`),
    paths.length > 0 && `These files are attached. Open them with your file tool:\n${paths.join("\n")}`,
    prompt,
  ]
    .filter(Boolean)
    .join("\n\n");
}

const GO_ON = "If something is refused, go on without it and say so.";

const ALONE = "Nobody can answer questions during this run, so use your own judgement.";
const LOOKS =
  "commands that only look at the workspace, such as ls, cat, grep, find and git log, also joined by | or &&, but with no variable, substitution or redirect to a file";

function rules(briefing: Briefing): string {
  const { permissions, confinesCommands, looks, attended } = briefing;
  switch (permissions.commands) {
    case "none":
      if (confinesCommands) return `This run is read-only: change no file, and run only commands that read. ${GO_ON}`;
      return looks
        ? `This run is read-only: edits are refused. ${allowances(briefing)}Others are refused. ${GO_ON}`
        : `This run is read-only: edits and commands are refused. ${GO_ON}`;
    case "ask":
      return `A person approves each edit and command in this run. ${GO_ON}`;
    case "listed": {
      const allowed = allowances(briefing);
      const fate = confinesCommands ? "run in a sandbox" : attended ? "need a person's approval" : "are refused";
      return `You may edit files inside the workspace. ${allowed}${allowed ? "Others" : "Commands"} ${fate}. ${GO_ON}`;
    }
    case "own":
      return "You may edit files inside the workspace. A command that needs approval ends your turn, so prefer your file tools.";
    case "any": {
      if (!permissions.confined) return ALONE;
      const hosts = permissions.allowHosts.join(", ");
      const network = hosts ? `the network reaches only ${hosts}` : "there is no network";
      return `${ALONE} Any command may run, but only the workspace and $TMPDIR can be written, .git is read-only, and ${network}. ${GO_ON}`;
    }
  }
}

function allowances({ permissions, confinesCommands, looks, checks }: Briefing): string {
  const listed = (commands: readonly string[]): string => commands.map((command) => `\`${command}\``).join(", ");
  const { allowCommands } = permissions;
  return [
    looks && !confinesCommands && `You may run ${LOOKS}. `,
    looks && checks.length > 0 && `You may run this run's checks, exactly as written: ${listed(checks)}. `,
    allowCommands.length > 0 &&
      `You may run a single command, with no chain, pipe or redirect, that starts with ${listed(allowCommands)}. `,
  ]
    .filter(Boolean)
    .join("");
}
