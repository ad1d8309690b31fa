import { diff } from "../../api/changes.ts";
import { chatAgents, isInRepository, type RecentSession, recentSessions } from "../../api/chat.ts";
import { Failure } from "../../core/failure.ts";
import { EXIT_CODES } from "../../core/outcome.ts";
import type { Posture } from "../../core/permissions.ts";
import { counted } from "../../core/printable.ts";
import { applyCommand, diffCommand } from "./changes.ts";
import { type ChatOptions, chatCommand } from "./chat.ts";
import { ago } from "./format.ts";
import { type Choice, Interrupted, select } from "./select.ts";
import type { Terminal } from "./terminal.ts";

const MOST_SESSIONS = 50;

const POSTURES: Choice<Posture>[] = [
  { value: "supervised", label: "supervised", hint: "asks before edits and commands" },
  { value: "readonly", label: "readonly", hint: "changes nothing" },
  { value: "edit", label: "edit", hint: "edits the workspace freely" },
  { value: "confined", label: "confined", hint: "runs anything, away from your secrets and the network" },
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
    { value: lookAndApply, label: "Look at a diff and apply it", unavailable },
  ];
}

function newChat(terminal: Terminal): Promise<ChatOptions | undefined> {
  const agents = chatAgents().map(({ id, description, install }) => ({
    value: id,
    label: id,
    hint: `${install ? "not installed" : "installed"} · ${description}`,
    unavailable: install ?? undefined,
  }));
  const places: Choice<boolean>[] = [
    {
      value: true,
      label: "In a worktree",
      hint: "your files change only when you apply its work",
      unavailable: isInRepository() ? undefined : "A worktree needs a git repository.",
    },
    { value: false, label: "In this folder", hint: "it changes your files directly" },
  ];
  return descend(
    () => select(terminal, "Which agent?", agents),
    (agent) =>
      descend(
        () => select(terminal, `What may ${agent} do?`, POSTURES),
        async (posture) => {
          const worktree = await select(terminal, "Where?", places);
          return worktree === undefined ? undefined : { agent, posture, worktree };
        },
      ),
  );
}

async function resume(terminal: Terminal): Promise<ChatOptions | undefined> {
  const session = await select(terminal, "Resume which session?", recentSessions(MOST_SESSIONS).map(choiceOf));
  return session && { session: session.id };
}

function lookAndApply(terminal: Terminal): Promise<undefined> {
  return descend(
    () => select(terminal, "Whose diff?", recentSessions(MOST_SESSIONS).map(choiceOf)),
    async ({ run }) => {
      try {
        await offerDiff(terminal, run);
      } catch (error) {
        // A conflict, or a run still at work, is no reason to leave the menu.
        if (!(error instanceof Failure)) throw error;
        terminal.err.problem(error);
      }
      return undefined;
    },
  );
}

async function offerDiff(terminal: Terminal, run: string): Promise<void> {
  const { inPlace, changes } = await diff(run);
  await diffCommand(terminal, run, {});
  if (changes.length === 0) return;
  if (inPlace)
    return terminal.err.line(`Run ${run} worked in your own tree. \`errand undo ${run}\` takes that back.`, "dim");
  // Not applying comes first, so that one Enter too many changes nothing.
  const wanted = await select(terminal, `Apply the changes to ${counted(changes.length, "file")}?`, [
    { value: false, label: "Not now" },
    { value: true, label: "Apply" },
  ]);
  if (wanted) await applyCommand(terminal, run, {});
}

function choiceOf(session: RecentSession): Choice<RecentSession> {
  const { id, name, agent, posture, startedAt, title } = session;
  return { value: session, label: name ?? id, hint: `${agent}, ${posture} · ${ago(startedAt)} · ${title}` };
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
