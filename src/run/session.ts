import type { Agent } from "../config/agents.ts";
import type { Project } from "../config/project.ts";
import { Failure } from "../core/failure.ts";
import type { RunRequest } from "../core/request.ts";
import { findSession, type Session, sessionOfConversation } from "../store/sessions.ts";

/** The session that a request continues. A request that contradicts it is refused, never moved to another. */
export function earlierSession(
  request: RunRequest,
  agent: Agent | undefined,
  { cwd, scope }: Project,
): Session | undefined {
  if (request.session === undefined) {
    const known = request.conversation === undefined ? undefined : sessionOfConversation(request.conversation, scope);
    return known?.cwd === cwd && (known.worktree || !request.worktree) && known.agent === (agent?.id ?? known.agent)
      ? known
      : undefined;
  }
  const session = sessionNamed(request.session, scope);
  if (!session) return undefined;
  if (session.gateway) {
    throw new Failure("usage", `The session "${request.session}" is with ${session.agent}, on a gateway.`, {
      remedy: "Continue it with `errand run --session` and no other agent, or use another name.",
    });
  }
  if (session.single) {
    const message = `The session "${request.session}" was one call to ${session.agent}, which cannot be continued.`;
    throw new Failure("usage", message, { remedy: "Leave out --session, or name another." });
  }
  const conflict =
    (agent && agent.id !== session.agent && `is with ${session.agent}, not ${agent.id}`) ||
    (request.worktree && !session.worktree && "works in place, not in a worktree") ||
    (request.cwd !== undefined && cwd !== session.cwd && `works in ${session.cwd}, not ${cwd}`) ||
    (request.conversation !== undefined && request.conversation !== session.conversation && "has another conversation");
  if (!conflict) return session;
  throw new Failure("usage", `The session "${request.session}" ${conflict}.`, {
    remedy: "Leave that option out to continue it, or start a session under another name.",
  });
}

/** The session that `--session` means, if it exists. */
export function sessionNamed(reference: string, scope: string): Session | undefined {
  const found = findSession(reference, scope);
  // A new name such as a ticket number must not be taken for the start of an id in some other repository.
  const session = found?.scope === scope || reference.length === found?.id.length ? found : undefined;
  if (session || reference !== "last") return session;
  throw new Failure("usage", "The last run here never started, so it has no session.", {
    remedy: "Leave out --session.",
  });
}
