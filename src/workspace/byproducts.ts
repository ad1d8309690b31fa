import { list } from "../core/json.ts";
import { layout } from "../store/layout.ts";
import { readRecord } from "../system/files.ts";
import { replaceAndSync } from "../system/sync.ts";
import { type Stamps, stampOf, statOf } from "./stamps.ts";

// The files that checks left in a worktree. They are no part of the work for as long as they stay as they were left.
// If this record is lost they count as work again, which loses nothing.

export function noteByproducts(session: string, names: readonly string[]): void {
  if (names.length === 0) return;
  const known = byproductsOf(session);
  for (const name of names) known.set(name, stampNow(session, name));
  replaceAndSync(layout.session(session, "byproducts.json"), JSON.stringify([...known]));
}

export function byproductTest(session: string): (name: string) => boolean {
  const known = byproductsOf(session);
  return (name) => known.has(name) && known.get(name) === stampNow(session, name);
}

/** Names are bytes. */
export function currentByproducts(session: string): string[] {
  return [...byproductsOf(session).keys()].filter(byproductTest(session));
}

function byproductsOf(session: string): Stamps {
  const pairs = list(readRecord(layout.session(session, "byproducts.json")));
  return new Map(pairs.filter((pair): pair is [string, string] => Array.isArray(pair)));
}

/** Empty for a file that is not there. */
function stampNow(session: string, name: string): string {
  const stats = statOf(layout.worktree(session), name);
  return stats ? stampOf(stats) : "";
}
