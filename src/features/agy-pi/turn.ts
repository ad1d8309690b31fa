import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { FullRequest } from "../../run/request.ts";
import { layout } from "../../store/layout.ts";
import { findSession } from "../../store/sessions.ts";
import { kindOf } from "../../system/file-kind.ts";
import { replace } from "../../system/files.ts";
import { scopeOf } from "../../system/paths.ts";
import { peekAt } from "../../system/user-text.ts";
import { pastedPath } from "../media/files.ts";
import { analysisRequest, imageRequest } from "../media/requests.ts";

const NO_YOLO = "yolo does not apply to an image: commands stay denied, so that agy cannot draw a substitute.";

export interface AgyTurn {
  prompt: string;
  mode?: "chat" | "image" | "analyze" | undefined;
  model?: string | undefined;
  effort?: string | undefined;
  addDir?: string | undefined;
  filePath?: string | undefined;
  yolo?: boolean | undefined;
}

/** One turn of a standing conversation with agy. Its rights and folders are its own, never those of the turn before. */
export async function agyTurnRequest(turn: AgyTurn, folder: string): Promise<FullRequest> {
  const { prompt, mode = "chat", model, effort, addDir, filePath, yolo } = turn;
  const own = { effort, addDirs: addDir ? [pastedPath(addDir, folder)] : [] };
  if (mode === "image") {
    const image = await imageRequest(
      { brief: prompt, title: prompt, inputs: filePath ? [filePath] : [], model },
      { folder },
    );
    return { ...image, ...own, warnings: [...(yolo ? [NO_YOLO] : []), ...(image.warnings ?? [])] };
  }
  const posture = yolo ? "autonomous" : "readonly";
  const file = filePath && pastedPath(filePath, folder);
  if (file && (await isMedia(file).catch(() => false)))
    return { ...(await analysisRequest({ file, question: prompt, model }, { folder })), ...own, posture };
  return { ...own, agent: "agy", prompt, posture, model, attachments: file ? [file] : [] };
}

/** A pipe is left unopened, since that would wait for a writer, and take from what it writes. */
async function isMedia(path: string): Promise<boolean> {
  return statSync(path).isFile() && (await kindOf(path)) !== undefined;
}

/** agy's id for the conversation of the session with this name, once it has one. */
export function conversationOf(session: string, folder: string): string | undefined {
  return findSession(session, scopeOf(folder))?.conversation ?? undefined;
}

/** The conversation that the agy-pi extension was in, until some session has taken it up or passed it over. */
export function agyPiConversation(): string | undefined {
  if (existsSync(layout.imported("conversation"))) return undefined;
  return /^[\w-]+$/.exec(peekAt(join(homedir(), ".agy-chat", "conversation_id")).trim())?.[0];
}

export function markConversationImported(): void {
  const conversation = agyPiConversation();
  if (conversation) replace(layout.imported("conversation"), conversation);
}
