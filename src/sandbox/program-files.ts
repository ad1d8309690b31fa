import { existsSync } from "node:fs";
import { join } from "node:path";
import { fields, parseJson } from "../core/json.ts";
import { readText } from "../system/files.ts";
import { isInside } from "../system/paths.ts";

/** What a program at this real path is made of: itself or, for a script from npm, its package and those that it names. */
export function programFiles(program: string): string[] {
  const root = /^(.*\/node_modules\/(?:@[^/]+\/)?[^/]+)\/.*\.[cm]?js$/.exec(program)?.[1];
  if (!root) return [program];
  const manifest = join(root, "package.json");
  const { dependencies, optionalDependencies } = fields(parseJson(readText(manifest) ?? ""));
  const { resolve } = process.getBuiltinModule("node:module").createRequire(manifest);
  const named = Object.keys({ ...fields(dependencies), ...fields(optionalDependencies) }).flatMap(
    (name) =>
      resolve
        .paths(name)
        ?.map((folder) => join(folder, name))
        .find((path) => existsSync(path)) ?? [],
  );
  return [root, ...named.filter((path) => !isInside(path, root))];
}
