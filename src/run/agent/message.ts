import { constants, copyFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type Briefing, compose } from "../../core/briefing.ts";
import type { Turn } from "../../drivers/dialogue.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { makeFolder } from "../../system/files.ts";
import { judgingLines, type RunSpec } from "../spec.ts";

/**
 * What to send an agent for a run, and any folder that it must be given to read it. Attachments that
 * go by path are copies: granting their own folders would let the agent write there.
 */
export function prepareTurn(spec: RunSpec, scratch: string): { turn: Turn; inbox: string[] } {
  const { media: accepts, longestMessage = Number.POSITIVE_INFINITY, hasNoTools } = DRIVERS[spec.agent.driver];
  const { prompt, files = [] } = spec;
  const instructions = [spec.agent.instructions, spec.instructions].filter(Boolean).join("\n\n") || null;
  const plain = (text: string): { turn: Turn; inbox: string[] } => ({ turn: { text, media: [] }, inbox: [] });
  // Agents run a message that starts with `/` as a command, and some trim it first.
  if (spec.sealed) return plain(prompt.replace(/^(?=\s*\/)/, "Message:\n"));
  if (hasNoTools) return plain(instructions ? `${instructions}\n\n${prompt}` : prompt);

  const folder = join(scratch, "inbox");
  const delivered: string[] = [];
  const place = (name: string): string => {
    const path = join(folder, `${spec.id}-${delivered.length + 1}-${name}`);
    makeFolder(folder);
    delivered.push(path);
    return path;
  };
  const deliver = (name: string, content: string | Buffer): string => {
    const path = place(name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  };

  const { documents, media } = spec.attachments;
  for (const { path, name } of files) copyFileSync(path, place(name), constants.COPYFILE_FICLONE);
  if (accepts === "by path")
    for (const { path, base64 } of media) deliver(basename(path), Buffer.from(base64, "base64"));
  const briefing: Briefing = {
    permissions: spec.permissions,
    confinesCommands: spec.guarantee.confinesCommands ?? false,
    looks: spec.looks,
    checks: judgingLines(spec),
    test: spec.test,
    attended: spec.attended ?? false,
    instructions,
    addDirs: spec.session.habits.addDirs,
    schema: spec.schema ?? null,
    documents,
    paths: [...delivered],
  };
  let text = compose(prompt, briefing);
  if (Buffer.byteLength(text) > longestMessage) {
    const packet = deliver("task.md", text);
    const pointer = `Your task is too long for one message. Read this file to its very end, in parts if need be, then do what it says:\n${packet}`;
    text = compose(pointer, { ...briefing, instructions: null, schema: null, documents: [], paths: [] });
  }
  return { turn: { text, media: accepts === "by path" ? [] : media }, inbox: delivered.length > 0 ? [folder] : [] };
}
