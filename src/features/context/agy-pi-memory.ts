import { existsSync } from "node:fs";
import { isFields } from "../../core/json.ts";
import { layout } from "../../store/layout.ts";
import { create, replace } from "../../system/files.ts";
import { withLock } from "../../system/lock.ts";
import { readUserJson } from "../../system/user-text.ts";
import { agyPiFile } from "../agy-pi/config.ts";
import type { Mask } from "./masking.ts";
import type { Memory } from "./memory.ts";
import { LONGEST_FACT, MOST_FACTS } from "./questions.ts";
import { explained } from "./warnings.ts";

const BOOKKEEPING =
  /^(id|version|role|type|ts|time|timestamp|date|(last)?(updated|created|modified))$|[a-z](At|Id|_at|_id)$/;
const PIECES = new RegExp(`\\S.{0,${LONGEST_FACT - 1}}(?!\\S)|\\S{1,${LONGEST_FACT}}`, "g");

/** Takes agy-pi's memory over, once. It knew no projects, so it goes to the first that asks. Returns what to tell the user. */
export async function importAgyPiMemory(memory: Memory, mask: Mask): Promise<string[]> {
  const source = agyPiFile("memory.json");
  const marker = layout.imported("memory");
  if (!existsSync(source) || existsSync(marker)) return [];
  try {
    const skipped = new Set<string>();
    const found = textsIn(readUserJson(source, "agy-pi's memory file", "bad_config"), skipped);
    const theirs = [
      ...new Set(
        found.flatMap(
          (text) =>
            mask(text)
              .replace(/^[ \t]*[-*•] +/gm, "")
              .match(PIECES) ?? [],
        ),
      ),
    ];
    return await withLock(marker, () =>
      memory.locked(() => {
        if (existsSync(marker)) return [];
        const own = memory.facts();
        const taken = theirs.slice(0, Math.max(0, MOST_FACTS - own.length));
        memory.store([...own, ...taken]);
        replace(marker, memory.project);
        const copied = `${taken.length} of the ${theirs.length} facts in ${source} were copied to the memory of ${memory.project}.`;
        const fields = skipped.size > 0 ? ` These fields were left out: ${[...skipped].slice(0, 20).join(", ")}.` : "";
        return [`${copied}${fields} \`errand memory\` shows it.`];
      }),
    );
  } catch (error) {
    // It is tried again in every run, but told once.
    return create(layout.told("agy-pi-memory"), "") ? [`agy-pi's memory was not taken over. ${explained(error)}`] : [];
  }
}

/** The file's shape is undocumented, so any text in it is a fact, unless its name marks it as bookkeeping. */
function textsIn(value: unknown, skipped: Set<string>, name = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, skipped, name));
  if (isFields(value)) return Object.entries(value).flatMap(([key, item]) => textsIn(item, skipped, key));
  if (typeof value === "string" && !BOOKKEEPING.test(name)) {
    // In `{"database": "Postgres"}`, the name is half of the fact.
    return [/^$|fact|summar|memor|text|content|note|item|entr|value/i.test(name) ? value : `${name}: ${value}`];
  }
  if (name && value !== null) skipped.add(name);
  return [];
}
