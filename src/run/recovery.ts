import { clearCopies } from "../checks/proof/copies.ts";
import type { Receipt } from "../core/receipt.ts";
import { Secrets } from "../core/secrets.ts";
import { verdictOf } from "../core/settle.ts";
import { clearSandbox } from "../sandbox/sandbox.ts";
import { answerOf } from "../store/answer.ts";
import { endRun, hasEnded, replay } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import type { RunRecord } from "../store/runs.ts";
import { readSession, recordsOf, updateSession } from "../store/sessions.ts";
import { listFolder, readRecord, readText, remove, removeForeign } from "../system/files.ts";
import { clearAddress, isAlive } from "../system/lease.ts";
import { markerOf, platform } from "../system/platform/index.ts";
import type { Root } from "../system/platform/platform.ts";
import { changesAtLoss } from "./authorship.ts";
import { proofMarker } from "./proof.ts";
import { closeWorkspace } from "./workspace.ts";

const GRACE_MS = 2000;

/**
 * Tidies up after a keeper that is dead: ends what it left running, and gives each of its runs a `lost`
 * receipt. Any number of processes may do this at once, since the first receipt stands.
 */
export async function recover(session: string, keeper: string): Promise<void> {
  const agent = readRecord<{ root?: Root; foreground?: boolean }>(layout.keeper(session, keeper, "agent.json"));
  await platform.tree(markerOf(keeper), agent?.root, agent?.foreground).end(GRACE_MS);
  await platform.tree(proofMarker(keeper), undefined).end(GRACE_MS);
  const [copies, scope] = [layout.keeper(session, keeper, "proof"), readSession(session)?.scope];
  // Whoever else is recovering may have got there first.
  if (scope) await clearCopies(copies, scope).catch(() => {});
  const crash = readText(layout.keeper(session, keeper, "crash.txt"));
  for (const record of recordsOf(session)) {
    if (record.keeper === keeper && !hasEnded(record.draft.run)) await recordLoss(record, crash);
  }
  clearKeeper(session, keeper);
}

/** Recovers a session's earlier keepers, so that two agents never share its conversation. */
export async function recoverOthers(session: string, keeper?: string): Promise<void> {
  for (const other of listFolder(layout.session(session, "keepers"))) {
    if (other !== keeper && !(await isAlive(other))) await recover(session, other);
  }
}

/** Removes what a keeper keeps while it lives. */
export function clearKeeper(session: string, keeper: string): void {
  remove(layout.warm(keeper));
  clearSandbox(layout.keeper(session, keeper, "scratch"));
  removeForeign(layout.keeper(session, keeper));
  clearAddress(keeper);
}

export async function recordLoss(record: RunRecord, crash?: string): Promise<void> {
  const receipt = await lossOf(record, crash);
  const { session, conversation, gateway } = receipt;
  if (conversation && readSession(session)?.conversation === null) updateSession(session, { conversation });
  endRun(receipt);
  if (gateway?.base && gateway.run) await cancelCoding(gateway.base, gateway.run).catch(() => {});
}

/** Nobody would collect its change, and it spends a budget. */
async function cancelCoding(base: string, run: string): Promise<void> {
  const [{ accessAt }, { cancelRun }] = await Promise.all([import("../client/access.ts"), import("../client/runs.ts")]);
  await cancelRun(accessAt(base), run, 0);
}

/** The receipt of a run whose keeper is dead. It can be had where nothing can be stored. */
export async function lossOf(record: RunRecord, crash?: string): Promise<Receipt> {
  const { run, session } = record.draft;
  const progress = replay(record);
  const { changes, warnings } = await changesAtLoss(record.draft);
  if (changes?.length) warnings.push("The changes are those found when the loss was noticed.");
  for (const message of [...warnings, ...(await closeWorkspace(record.draft, changes))])
    progress.add({ type: "warning", message });
  const verdict = verdictOf({
    code: "keeper_died",
    message: `The run's keeper died before the run ended${crash ? `: ${new Secrets(process.env).hide(crash)}` : "."}`,
    remedy: `Its text and changes so far are kept. Go on with \`errand run --session ${session}\`.`,
  });
  return progress.close({ ...verdict, ...answerOf(run), changes, endedAt: new Date().toISOString() });
}
