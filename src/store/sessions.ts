import { existsSync } from "node:fs";
import type { Failure } from "../core/failure.ts";
import type { Shape } from "../core/json.ts";
import type { Check } from "../core/receipt.ts";
import { appendLine, create, listFolder, readText, remove, removeForeign, replace } from "../system/files.ts";
import { isId, newId } from "../system/ids.ts";
import { platform } from "../system/platform/index.ts";
import type { Root } from "../system/platform/platform.ts";
import { replaceAndSync } from "../system/sync.ts";
import { layout } from "./layout.ts";
import { damaged, type OnDamage, readIfWhole } from "./records.ts";
import { findRun, matchId, type RunRecord, readRun, storedReceipt } from "./runs.ts";
import type { SessionDefaults } from "./session-defaults.ts";

/** A session's session.json. Once it exists, only its keeper writes it. */
export interface Session {
  version: 1;
  id: string;
  name: string | null;
  scope: string;
  agent: string;
  /** Set if it was one call to a media service, which keeps no conversation. */
  single?: true;
  /** For an agent on a gateway: where, and its id there. */
  gateway?: { base: string; agent: string };
  /** The same, for one whose runs are coding runs, which a keeper here sees through. */
  coding?: { base: string; agent: string };
  /** The user's folder. With a worktree, the agent works at the same place in that. */
  cwd: string;
  worktree?: boolean;
  /** Set if its worktree was made from this branch, and not from the user's files. */
  branch?: string;
  conversation: string | null;
  habits: SessionDefaults;
  createdAt: string;
  /** The process that made it. Once that is gone, a session with no run will never get one. */
  creator?: Root;
}

const SESSION: Shape = {
  id: "string",
  scope: "string",
  cwd: "string",
  createdAt: "string",
  habits: { addDirs: "array" },
};

/** The scope in which every conversation can be found, whatever its folder. */
export const EVERYWHERE = "";

// Shorter, and a name such as "a" or "db" would now and then be taken for some other session's id.
const SHORTEST_PREFIX = 4;

export function unusedSessionId(): string {
  const id = newId();
  return existsSync(layout.session(id)) ? unusedSessionId() : id;
}

/** Undefined also if it is damaged, which `damageOfSession` tells. */
export function readSession(id: string): Session | undefined {
  return readIfWhole(layout.session(id, "session.json"), SESSION);
}

/** Why a session that did exist cannot be read. */
export function damageOfSession(id: string): Failure | undefined {
  const didExist = (["session.json", "runs"] as const).some((file) => existsSync(layout.session(id, file)));
  return didExist && !readSession(id) ? damaged(layout.session(id, "session.json")) : undefined;
}

export function allSessions(onDamage?: OnDamage): Session[] {
  return listFolder(layout.sessions()).flatMap((id) => {
    const session = readSession(id);
    const damage = session ? undefined : damageOfSession(id);
    if (damage) onDamage?.(damage);
    return session ?? [];
  });
}

/** Stores a new session. False if another caller has just taken its name. */
export function createSession(session: Session): boolean {
  writeSession({ ...session, creator: platform.identify(process.pid) });
  const pointer = session.name === null ? undefined : layout.sessionName(session.scope, session.name);
  if (pointer && !create(pointer, session.id)) {
    if (follow(pointer)) {
      remove(layout.session(session.id));
      return false;
    }
    replace(pointer, session.id);
  }
  // A conversation that some session has already stays with that one.
  for (const each of pointersTo(session)) if (!follow(each)) replace(each, session.id);
  return true;
}

export function updateSession(id: string, change: Partial<Session>): void {
  const session = readSession(id);
  if (!session) return;
  writeSession({ ...session, ...change });
  for (const pointer of pointersTo({ conversation: null, ...change, scope: session.scope })) replace(pointer, id);
}

/** The pointers of a damaged session stay, and lead nowhere. */
export function removeSession(id: string): void {
  const session = readSession(id);
  const pointers = session
    ? [session.name && layout.sessionName(session.scope, session.name), ...pointersTo(session)]
    : [];
  for (const pointer of pointers) if (pointer && readText(pointer) === id) remove(pointer);
  removeForeign(layout.session(id));
}

/** The id of the session with this name in `scope`, or this id, or that of this run. It may be damaged. */
export function findSessionId(reference: string, scope: string): string | undefined {
  const known = (id = "-"): string | undefined => (readSession(id) || damageOfSession(id) ? id : undefined);
  if (reference === "last") return known(findRun(reference, scope).draft.session);
  const named = known(readText(layout.sessionName(scope, reference)) || "-");
  if (named || reference.length < SHORTEST_PREFIX) return named;
  return (
    known(matchId(reference, layout.sessions(), "session")) ??
    known(readRun(matchId(reference, layout.runs(), "run") ?? "-")?.draft.session)
  );
}

/** Like `findSessionId`. A damaged session throws, so that no new one takes its name. */
export function findSession(reference: string, scope: string): Session | undefined {
  const id = findSessionId(reference, scope) ?? "-";
  const damage = damageOfSession(id);
  if (damage) throw damage;
  return readSession(id);
}

export function sessionOfConversation(conversation: string, scope: string): Session | undefined {
  const session = follow(layout.conversation(scope, conversation));
  // A chat may have moved its session on to another conversation.
  return session?.conversation === conversation ? session : undefined;
}

export function addRun(session: string, run: string): void {
  appendLine(layout.session(session, "runs"), run);
}

/** The ids of a session's runs, oldest first. */
export function runsOf(session: string): string[] {
  return (readText(layout.session(session, "runs")) ?? "").split("\n").filter(isId);
}

/** Those of a session's runs that have not been pruned, oldest first. */
export function recordsOf(session: string): RunRecord[] {
  return runsOf(session).flatMap((run) => readRun(run) ?? []);
}

/** The checks of the newest of a session's runs that had any, leaving out the run `except`. */
export function lastChecksOf(session: string, except?: string): Check[] {
  for (const run of runsOf(session).reverse()) {
    const checks = run === except ? undefined : storedReceipt(run)?.checks;
    if (checks?.length) return checks;
  }
  return [];
}

function writeSession(session: Session): void {
  const write = session.worktree ? replaceAndSync : replace;
  write(layout.session(session.id, "session.json"), JSON.stringify(session));
}

function pointersTo({ scope, conversation }: Pick<Session, "scope" | "conversation">): string[] {
  return conversation ? [scope, EVERYWHERE].map((each) => layout.conversation(each, conversation)) : [];
}

function follow(pointer: string): Session | undefined {
  return readSession(readText(pointer) ?? "-");
}
