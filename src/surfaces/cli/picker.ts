import { formatDuration } from "../../core/duration.ts";
import { EXIT_CODES } from "../../core/outcome.ts";
import type { Posture } from "../../core/posture.ts";
import { chatAgents, type RecentSession, recentSessions } from "../../operations/chat.ts";
import { type ChatOptions, chatCommand } from "./chat.ts";
import { type Choice, Interrupted, select } from "./select.ts";
import type { Terminal } from "./terminal.ts";

const MOST_SESSIONS = 50;

const POSTURES: Choice<Posture>[] = [
  { value: "supervised", label: "supervised", hint: "asks before edits and commands" },
  { value: "readonly", label: "readonly", hint: "changes nothing" },
  { value: "edit", label: "edit", hint: "edits the workspace freely" },
  { value: "autonomous", label: "autonomous", hint: "can do anything you can" },
];

/** A menu resolves to the chat to open, or to undefined to go back. */
type Menu = (terminal: Terminal) => Promise<ChatOptions | undefined>;

/** The menus of `errand` and `errand start`. They end with a chat, so its next commands stay on the screen. */
export async function pick(terminal: Terminal): Promise<number> {
  try {
    const chosen = await descend(
      () => select(terminal, "errand", mainChoices()),
      (menu) => menu(terminal),
    );
    return chosen ? await chatCommand(terminal, chosen) : 0;
  } catch (error) {
    if (error instanceof Interrupted) return EXIT_CODES.cancelled;
    throw error;
  }
}

function mainChoices(): Choice<Menu>[] {
  const unavailable = recentSessions(1).length === 0 ? "There is no session here yet." : undefined;
  return [
    { value: newChat, label: "New chat" },
    { value: resume, label: "Resume a session", unavailable },
  ];
}

function newChat(terminal: Terminal): Promise<ChatOptions | undefined> {
  const agents = chatAgents().map(({ id, description, install }) => ({
    value: id,
    label: id,
    hint: `${install ? "not installed" : "installed"} · ${description}`,
    unavailable: install ?? undefined,
  }));
  return descend(
    () => select(terminal, "Which agent?", agents),
    async (agent) => {
      const posture = await select(terminal, `What may ${agent} do?`, POSTURES);
      return posture && { agent, posture };
    },
  );
}

async function resume(terminal: Terminal): Promise<ChatOptions | undefined> {
  const session = await select(terminal, "Resume which session?", recentSessions(MOST_SESSIONS).map(choiceOf));
  return session && { session: session.id };
}

function choiceOf(session: RecentSession): Choice<RecentSession> {
  const { id, name, agent, posture, startedAt, title } = session;
  const age = formatDuration(Date.now() - Date.parse(startedAt));
  return { value: session, label: name ?? id, hint: `${agent}, ${posture} · ${age} ago · ${title}` };
}

/** Asks, and goes on to `next`. Going back from there asks again; going back from here is undefined. */
async function descend<T, R>(
  ask: () => Promise<T | undefined>,
  next: (answer: T) => Promise<R | undefined>,
): Promise<R | undefined> {
  for (let answer = await ask(); answer !== undefined; answer = await ask()) {
    const result = await next(answer);
    if (result !== undefined) return result;
  }
  return undefined;
}
