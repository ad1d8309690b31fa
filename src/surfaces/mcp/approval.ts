import {
  type ElicitRequestFormParams,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type ServerContext,
} from "@modelcontextprotocol/server";
import * as z from "zod/mini";
import type { Approval } from "../../core/event.ts";
import type { RunHandle } from "../../core/handle.ts";
import { parseJson } from "../../core/json.ts";
import { spelledOut } from "../../core/printable.ts";
import type { Receipt } from "../../core/receipt.ts";

const FORM_MS = 3_600_000;

// It travels through the host, which speaks for the person anyway, and never through the model. So it needs
// no signature, and a new server can take it up.
const stateSchema = z.object({ run: z.string(), approval: z.string(), until: z.number(), owns: z.boolean() });

/** Where a call stood when it put a question to the person. */
export type Paused = z.infer<typeof stateSchema>;

/** Asks the person in the newer protocol, where the host makes the call again with the answer. */
export function askPerson(receipt: Receipt, approval: Approval, paused: Paused): InputRequiredResult {
  const inputRequests = { approval: inputRequired.elicit(formOf(receipt, approval)) };
  return inputRequired({ inputRequests, requestState: JSON.stringify(paused) });
}

/**
 * Asks the person in the older protocol, and passes their decision on, if they make one. Not the SDK's stand-in
 * for the newer way, which would hold the call for as long as the form is open.
 */
export async function askPersonNow(
  { mcpReq }: ServerContext,
  handle: RunHandle,
  receipt: Receipt,
  approval: Approval,
): Promise<boolean> {
  const response = await mcpReq.elicitInput(formOf(receipt, approval), { timeout: FORM_MS }).catch(() => undefined);
  const allowed = response && decisionIn(response);
  if (allowed !== undefined) await handle.decide(allowed, approval.id);
  return allowed !== undefined;
}

function formOf({ agent, workspace }: Receipt, { tool, detail, preview }: Approval): ElicitRequestFormParams {
  const message = [`${agent.id}, working in ${workspace.path}, asks to use ${tool}:`, detail, preview];
  // A field that must be set: a host that skips its questions accepts a form without fields by itself. And
  // without the default, codex preselects yes, for an Enter that was meant for something else.
  const allow = { type: "boolean", title: "Allow it", default: false } as const;
  return {
    message: spelledOut(message.filter(Boolean).join("\n\n")),
    requestedSchema: { type: "object", properties: { allow }, required: ["allow"] },
  };
}

function decisionIn({ action, content }: { action: string; content?: Record<string, unknown> }): boolean | undefined {
  return action === "cancel" ? undefined : action === "accept" && content?.allow === true;
}

/** For a call that is made again after `askPerson`: where it stood, and the decision unless the person made none. */
export function resumption({ mcpReq }: ServerContext): (Paused & { allowed: boolean | undefined }) | undefined {
  const state = mcpReq.requestState<string>();
  if (state === undefined) return undefined;
  const response = inputResponse(mcpReq.inputResponses, "approval");
  return {
    ...z.parse(stateSchema, parseJson(state)),
    allowed: response.kind === "elicit" ? decisionIn(response) : undefined,
  };
}
