import { type Fields, fields, parseJson } from "../core/json.ts";
import { loadBundle } from "./install.ts";
import { parseJsonc } from "./jsonc.ts";
import { peekAt } from "./user-text.ts";

/** Another program's settings, in TOML or in JSON with comments. Any complaint about them is that program's to make. */
export function peekAtSettings(path: string): Fields {
  const source = peekAt(path);
  if (source === "") return {};
  if (!path.endsWith(".toml")) return fields(parseJson(source) ?? parseJsonc(source, true).value);
  try {
    return loadBundle<typeof import("smol-toml")>("toml").parse(source);
  } catch {
    return {};
  }
}
