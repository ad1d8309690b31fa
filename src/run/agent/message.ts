import { constants, copyFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { compose } from "../../core/briefing.ts";
import type { Driver, Turn } from "../../drivers/driver.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { makeFolder } from "../../system/files.ts";
import type { Plan } from "../preflight.ts";

/**
 * What to send an agent for a run, and any folder that it must be given to read it. Attachments that
 * go by path are copies: granting their own folders would let the agent write there.
 */
export function prepareTurn(plan: Plan, scratch: string): { turn: Turn; inbox: string[] } {
  const { media: accepts, longestMessage = Number.POSITIVE_INFINITY }: Driver = DRIVERS[plan.driver];
  // Agents run a message that starts with `/` as a command, and some trim it first.
  if (plan.sealed) return { turn: { text: plan.prompt.replace(/^(?=\s*\/)/, "Message:\n"), media: [] }, inbox: [] };
  const { files = [], order } = plan.commission ?? {};
  if (order)
    return {
      turn: { text: [plan.instructions, plan.prompt].filter(Boolean).join("\n\n"), media: [], order },
      inbox: [],
    };
  const folder = join(scratch, "inbox");
  const delivered: string[] = [];
  const place = (name: string): string => {
    const path = join(folder, `${plan.record.draft.run}-${delivered.length + 1}-${name}`);
    makeFolder(folder);
    delivered.push(path);
    return path;
  };
  const deliver = (name: string, content: string | Buffer): string => {
    const path = place(name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  };

  const { documents, media } = plan.attachments;
  for (const { path, name } of files) copyFileSync(path, place(name), constants.COPYFILE_FICLONE);
  if (accepts === "by path")
    for (const { path, base64 } of media) deliver(basename(path), Buffer.from(base64, "base64"));
  const paths = [...delivered];
  const briefing = { ...plan, ...plan.settings, documents, paths };
  let text = compose(plan.prompt, briefing);
  if (Buffer.byteLength(text) > longestMessage) {
    const packet = deliver("task.md", text);
    const pointer = `Your task is too long for one message. Read this file to its very end, in parts if need be, then do what it says:\n${packet}`;
    text = compose(pointer, { ...briefing, instructions: null, schema: null, documents: [], paths: [] });
  }
  return { turn: { text, media: accepts === "by path" ? [] : media }, inbox: delivered.length > 0 ? [folder] : [] };
}
