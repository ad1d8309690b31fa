import { fields, records, text } from "../../core/json.ts";
import { jsonLines, unsupported } from "../common.ts";
import type { Model } from "../driver.ts";

const LEVEL = /-(minimal|low|medium|high|xhigh|max)$/;
const LABEL_LEVEL = /\s*\([^)]*\)$/;

/** Reads `agy models`: a slug and its label on each line, or the same as JSON. */
export function parseModels(stdout: string): Model[] {
  const listed = jsonLines(stdout).flatMap(({ command }) => records(fields(fields(command).data).models));
  const lines = [...stdout.matchAll(/^([a-z0-9][\w./-]*)(?:\t(.+?))?[ \r]*$/gm)].map(([, id, label]) => ({
    id,
    label,
  }));
  return [...listed, ...lines].flatMap((model) => {
    const id = text(model.id);
    return id ? [{ id, name: text(model.label) ?? id }] : [];
  });
}

/**
 * The one listed slug for a slug or label, with or without its level, and an effort.
 * agy refuses most pairs of `--model` and `--effort`, so the effort goes into the slug.
 */
export function resolveModel(wanted: string, effort: string | null, models: readonly Model[]): string {
  const is = (name: string): boolean => name.toLowerCase() === wanted.trim().replace(/\s+/g, " ").toLowerCase();
  const exact = models.find(({ id, name }) => is(id) || is(name));
  if (exact && effort === null) return exact.id;
  const named = exact ?? models.find(({ id, name }) => is(familyOf(id)) || is(name.replace(LABEL_LEVEL, "")));
  if (!named) throw unsupported(`agy lists no model "${wanted}".`, `Choose one of: ${slugs(models)}.`);

  const family = models.filter(({ id }) => familyOf(id) === familyOf(named.id));
  const match = family.find(({ id }) => id === `${familyOf(id)}-${effort ?? "high"}`);
  if (match) return match.id;
  if (effort === null && family.length === 1) return named.id;
  if (!LEVEL.test(named.id))
    throw unsupported(`${named.name} has no effort levels.`, "Leave out --effort for this model.");
  throw unsupported(`${familyOf(named.id)} has no effort "${effort ?? "high"}".`, `Choose one of: ${slugs(family)}.`);
}

function familyOf(slug: string): string {
  return slug.replace(LEVEL, "");
}

function slugs(models: readonly Model[]): string {
  return models.map(({ id }) => id).join(", ");
}
