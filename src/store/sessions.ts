import { existsSync } from "node:fs";
import { appendLine, create, listFolder, readRecord, readText, remove, replace } from "../system/files.ts";
import { newId } from "../system/ids.ts";
import { layout } from "./layout.ts";
import { findRun, matchId, type RunRecord, readRun } from "./runs.ts";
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
  /** The user's folder. With a worktree, the agent works at the same place in that. */
  cwd: string;
  worktree?: boolean;
  conversation: string | null;
  habits: SessionDefaults;
  createdAt: string;
}

/** The scope in which every conversation can be found, whatever its folder. */
export const EVERYWHERE = "";

// Shorter, and a name such as "a" or "db" would now and then be taken for some other session's id.
const SHORTEST_PREFIX = 4;

export function unusedSessionId(): string {
  const id = newId();
  return existsSync(layout.session(id)) ? unusedSessionId() : id;
}

export function readSession(id: string): Session | undefined {
  return readRecord(layout.session(id, "session.json"));
}

export function allSessions(): Session[] {
  return listFolder(layout.sessions()).flatMap((id) => readSession(id) ?? []);
}

/** Stores a new session. False if another caller has just taken its name. */
export function createSession(session: Session): boolean {
  replace(layout.session(session.id, "session.json"), JSON.stringify(session));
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
  replace(layout.session(id, "session.json"), JSON.stringify({ ...session, ...change }));
  for (const pointer of pointersTo({ conversation: null, ...change, scope: session.scope })) replace(pointer, id);
}

export function removeSession({ id, scope, name, conversation }: Session): void {
  const pointers = [name && layout.sessionName(scope, name), ...pointersTo({ scope, conversation })];
  for (const pointer of pointers) if (pointer && readText(pointer) === id) remove(pointer);
  remove(layout.session(id));
}

/** The session with this name in `scope`, or this id, or that of this run. */
export function findSession(reference: string, scope: string): Session | undefined {
  if (reference === "last") return readSession(findRun(reference, scope).draft.session);
  const named = follow(layout.sessionName(scope, reference));
  if (named || reference.length < SHORTEST_PREFIX) return named;
  return (
    readSession(matchId(reference, layout.sessions(), "session") ?? "-") ??
    readSession(readRun(matchId(reference, layout.runs(), "run") ?? "-")?.draft.session ?? "-")
  );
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
  return (readText(layout.session(session, "runs")) ?? "").split("\n").filter(Boolean);
}

/** Those of a session's runs that have not been pruned, oldest first. */
export function recordsOf(session: string): RunRecord[] {
  return runsOf(session).flatMap((run) => readRun(run) ?? []);
}

function pointersTo({ scope, conversation }: Pick<Session, "scope" | "conversation">): string[] {
  return conversation ? [scope, EVERYWHERE].map((each) => layout.conversation(each, conversation)) : [];
}

function follow(pointer: string): Session | undefined {
  return readSession(readText(pointer) ?? "-");
}
