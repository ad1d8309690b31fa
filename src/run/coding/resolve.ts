import { existsSync } from "node:fs";
import { join } from "node:path";
import { requireLogin } from "../../client/access.ts";
import type { CodingPlace } from "../../config/agents.ts";
import { Failure } from "../../core/failure.ts";
import { mention } from "../../core/printable.ts";
import { includedPaths } from "../../workspace/ready/copies.ts";
import type { FullRequest } from "../request.ts";
import type { FilledRequest, RunSpec } from "../spec.ts";

export const NO_CONTEXT = "Context is not sent to a gateway.";
const OWN_HOSTS = "Workers reach only the hosts that the gateway's operator allows, and get none of your variables.";

/** The spec of a run that a gateway's worker will do. It throws for whatever a worker cannot honour. */
export async function codingSpec(request: FilledRequest, place: CodingPlace): Promise<RunSpec> {
  const { agent, session, permissions, config, context } = request;
  const { allowHosts = [], allowEnv = [] } = session.habits;
  requireLogin(place);
  const unhonoured = unhonouredIn(request);
  if (unhonoured)
    throw new Failure("unsupported", `${agent.id} works on a gateway's workers, so it cannot honour ${unhonoured}.`, {
      remedy: "Leave that out, or choose a local agent. Workers run under the posture confined.",
    });
  const ignored = [...config.worktreeCopy, ...(await includedPaths(session.scope))];
  return {
    ...request,
    context: undefined,
    sealed: undefined,
    keys: { ...request.keys, GATEWAY_TOKEN: place.token },
    program: { path: "", stamp: "", version: null, help: "" },
    choice: { model: null, effort: null },
    userSettings: {},
    guarantee: { summary: "A worker's sandbox holds it.", enforced: false, enforcedBy: ["os"] },
    sandboxPolicy: null,
    looks: false,
    warnings: [
      ...request.warnings,
      ...(context ? [NO_CONTEXT] : []),
      ...(permissions.confined && allowHosts.length + allowEnv.length > 0 ? [OWN_HOSTS] : []),
      ...mention(
        "Ignored files stay on this machine, so the worker lacks",
        ignored.filter((path) => existsSync(join(session.scope, path))),
      ),
    ],
  };
}

function unhonouredIn(request: FilledRequest & Pick<FullRequest, "conversation">): string | undefined {
  const { session, permissions, test, chat, output, conversation } = request;
  const { posture, model, effort, addDirs, agentSandbox } = session.habits;
  // Only a worktree takes a change back.
  if (permissions.edits !== "none" && !(permissions.confined && session.worktree)) return `the posture ${posture}`;
  const asked = {
    model,
    effort,
    addDirs: addDirs[0],
    agentSandbox,
    holdout: test?.holdout,
    conversation,
    chat,
    output,
  };
  const [name] = Object.entries(asked).find(([, value]) => value) ?? [];
  return name && `"${name}"`;
}
