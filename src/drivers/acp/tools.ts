import type { Action } from "../../core/event.ts";
import { type Fields, fields, records, text, texts } from "../../core/json.ts";
import { actionOf } from "../common.ts";
import { commandIn } from "./commands.ts";

const KINDS = new Map<unknown, Action["kind"]>([
  ["read", "read"],
  ["search", "read"],
  ["edit", "edit"],
  ["delete", "edit"],
  ["move", "edit"],
  ["execute", "command"],
]);

/** An ACP tool call as an action. Updates carry only what changed, so `call` is all of them merged. */
export function describeCall(call: Fields): Action {
  const kind = KINDS.get(call.kind) ?? "other";
  const tool = text(call.name) ?? text(call.kind) ?? "tool";
  const input = fields(call.rawInput);
  if (kind === "command") return actionOf(tool, kind, commandIn(input), { title: call.title, ...input });
  const moves = records(input.files).map((file) => file.movePath);
  const paths = [
    ...new Set(texts([...[...records(call.locations), ...records(call.content)].map(({ path }) => path), ...moves])),
  ];
  if (kind === "edit" && paths.length > 0) return { tool, kind, detail: paths.join(", "), paths };
  return { tool, kind, detail: paths[0] ?? text(call.title) ?? "" };
}

export function previewOf(call: Fields): string | undefined {
  return text(texts(records(call.content).map(({ newText }) => newText)).join("\n"));
}

/** `update` on top of what is known of its call. */
export function merge(known: Fields | undefined, update: Fields): Fields {
  const given = Object.entries(update).filter(([, value]) => value !== null);
  // A question about a folder comes as kind "other", though the call that it holds up is an edit or a command.
  const kind = KINDS.has(update.kind) ? update.kind : (known?.kind ?? update.kind);
  const rawInput = { ...fields(known?.rawInput), ...fields(update.rawInput) };
  return { ...known, ...Object.fromEntries(given), kind, rawInput };
}
