import { fetchAccount, requireLogin } from "../../client/access.ts";
import { submitAsk } from "../../client/runs.ts";
import type { Project } from "../../config/project.ts";
import { Failure, type Problem, problemOf } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import { checkPrompt } from "../../core/prompt.ts";
import { REQUEST_FIELDS, type RunRequest } from "../../core/request.ts";
import { secretsOf } from "../../core/secrets.ts";
import { NO_CONTEXT } from "../../run/coding/resolve.ts";
import { deadlineOf, LATE } from "../../run/deadline.ts";
import { firstRecord, type Outline } from "../../run/record.ts";
import { type Refusal, refuse } from "../../run/refusal.ts";
import type { FullRequest, Grant } from "../../run/request.ts";
import { createRun, type RunRecord, unusedRunId } from "../../store/runs.ts";
import { addRun, createSession, findSession, type Session, unusedSessionId } from "../../store/sessions.ts";
import { gatewayHandle } from "./handle.ts";
import type { Destination } from "./route.ts";

/** All that a request to a gateway's agent can say. Its operator has chosen the rest. */
const HONOURED = ["prompt", "agent", "session", "conversation", "cwd", "timeoutMs", "deadline", "attended", "env"];

const NO_FILES = "A question goes without your files. `errand run` would send them.";

/** Starts a run on a gateway. The gateway is its keeper, and this machine holds a record of it. */
export async function askGateway(
  request: FullRequest,
  destination: Destination,
  project: Project,
  grant: Grant | undefined,
): Promise<RunHandle | Refusal> {
  checkPrompt(request.prompt);
  const { access, agent, earlier } = destination;
  const session = sessionFor(request, destination, project);
  grant?.locate(session.cwd);
  const outline: Outline = {
    id: request.id ?? unusedRunId(),
    startedAt: new Date().toISOString(),
    prompt: request.prompt,
    session,
    agent: { id: agent.slug },
    deadline: deadlineOf(request),
    warnings: [
      ...(request.warnings ?? []),
      ...(request.context ? [NO_CONTEXT] : []),
      ...(agent.codes && !earlier ? [NO_FILES] : []),
    ],
    env: process.env,
    keys: { GATEWAY_TOKEN: access.token },
  };
  const first = firstRecord(outline);
  const recordOf = (run: string | null): RunRecord => ({
    ...first,
    draft: { ...first.draft, gateway: { base: access.base, run, charged: null } },
  });
  const refusal = (problem: Problem): Refusal => refuse(outline, problem, recordOf(null));
  const unhonoured = unhonouredIn(request);
  if (unhonoured)
    return refusal({
      code: "unsupported",
      message: `${agent.slug} is a gateway's agent, which takes only text and has no tools, so it cannot honour ${unhonoured}.`,
      remedy: "Leave that out, or choose a local agent.",
    });
  if (Date.now() >= outline.deadline) return refusal(LATE);

  let record: RunRecord;
  try {
    const ask = {
      agent: earlier ? agent.id : agent.slug,
      message: request.prompt,
      session: session.conversation ?? session.id,
    };
    record = recordOf(await submitAsk(requireLogin(access), outline.id, ask, outline.deadline));
  } catch (error) {
    const problem = problemOf(error);
    if (problem.code === "not_found") await fetchAccount(access);
    if (problem.code === "usage" || problem.code === "not_found") throw Failure.from(problem);
    return refusal(problem);
  }
  // If another caller has just taken the name here, it is the same conversation there.
  const stored =
    earlier || createSession(session) ? session : (findSession(session.name ?? "", session.scope) ?? session);
  Object.assign(record.draft, { session: stored.id, conversation: session.conversation });
  addRun(stored.id, record.draft.run);
  createRun(record, secretsOf(outline).hide(request.prompt));
  return gatewayHandle(record, () => access);
}

function sessionFor(
  request: RunRequest,
  { access: { base }, agent, earlier }: Destination,
  { cwd, scope }: Project,
): Session {
  if (
    earlier &&
    (earlier.gateway?.base !== base ||
      earlier.gateway.agent !== agent.id ||
      (request.conversation ?? earlier.conversation) !== earlier.conversation)
  ) {
    throw new Failure("usage", `The session "${request.session}" is another conversation, with ${earlier.agent}.`, {
      remedy: "Start a session under another name. If its agent is still there, leave the agent out to continue it.",
    });
  }
  const id = unusedSessionId();
  const name = request.session === "last" ? null : (request.session ?? null);
  return (
    earlier ?? {
      version: 1,
      id,
      name,
      scope,
      agent: agent.slug,
      gateway: { base, agent: agent.id },
      cwd,
      conversation: request.conversation ?? name ?? id,
      habits: { posture: "readonly", allowCommands: [], model: null, effort: null, addDirs: [], agentSandbox: false },
      createdAt: new Date().toISOString(),
    }
  );
}

function unhonouredIn({ posture, piped, ...request }: FullRequest): string | undefined {
  if (piped !== undefined) return '"attachments"';
  if (posture && posture !== "readonly") return `the posture ${posture}`;
  const [name] =
    Object.entries(request).find(
      ([key, value]) =>
        key in REQUEST_FIELDS && !HONOURED.includes(key) && (Array.isArray(value) ? value.length > 0 : value),
    ) ?? [];
  return name && `"${name}"`;
}
