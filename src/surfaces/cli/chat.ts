import { diff } from "../../api/changes.ts";
import { type ChatRequest, chat } from "../../api/chat.ts";
import { requireSession } from "../../api/sessions.ts";
import { Failure } from "../../core/failure.ts";
import { EXIT_CODES } from "../../core/outcome.ts";
import type { Receipt } from "../../core/receipt.ts";
import { canApprove } from "./approver.ts";
import { printClosing } from "./summary.ts";
import type { Output, Terminal } from "./terminal.ts";

// What a killed interface leaves on: the other screen, a hidden cursor, and reports of mouse, focus, pastes and keys.
const RESET = "\x1b[?1047l\x1b[?25h\x1b[?1000;1002;1003;1004;1006;2004l\x1b[<u\x1b[>4m\x1b[0m";

export interface ChatOptions extends ChatRequest {
  json?: boolean;
}

export async function chatCommand(terminal: Terminal, { json, ...request }: ChatOptions): Promise<number> {
  const { out, err } = terminal;
  // Whoever holds the terminal approves what the agent does.
  if (!canApprove(terminal)) {
    throw new Failure("no_terminal", "A chat needs a person at a terminal, outside any other run.", {
      remedy: "Use `errand run`, with --session to continue a conversation.",
    });
  }
  const stop = new AbortController();
  let isOpen = false;
  // The terminal sends these to the agent as well, and once that is open it alone says what they mean.
  for (const name of ["SIGINT", "SIGQUIT"])
    process.on(name, () => isOpen || stop.abort("The chat was cancelled before it opened."));
  process.on("SIGHUP", () => stop.abort("The chat's terminal was closed."));
  process.on("SIGTERM", () => stop.abort("The chat got SIGTERM."));

  const receipt = await chat(request, {
    signal: stop.signal,
    onSetup: (command) => err.line(`errand: making the worktree ready with \`${command}\``, "dim"),
    onOpen({ run, agent, posture, workspace, warnings }) {
      isOpen = true;
      err.line(`errand: run ${run} (${agent.id}, ${posture.name}) in ${workspace.path}`, "dim");
      for (const warning of warnings) err.warn(warning);
    },
  });
  if (receipt.command.length > 0 && receipt.outcome !== "completed") err.write(RESET);
  if (json) out.json(receipt);
  printClosing(err, receipt);
  if (receipt.command.length > 0) await printNext(err, receipt);
  return EXIT_CODES[receipt.outcome];
}

export function resumeCommand(terminal: Terminal, reference: string, options: ChatOptions): Promise<number> {
  return chatCommand(terminal, { ...options, session: requireSession(reference).id });
}

async function printNext(output: Output, { run, session, workspace, changes }: Receipt): Promise<void> {
  output.line(`Resume: errand session resume ${session}`, "dim");
  // The closing lines cover only this chat's changes.
  if (workspace.worktree && changes?.length === 0 && (await diff(run)).changes.length > 0)
    output.line(`Earlier work is not applied yet. Look: errand diff ${run}    Take it: errand apply ${run}`, "dim");
}
