import { statSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "./files.ts";

/** The files under `folder` that match. A pattern has forward slashes, and `*` stands for any part of one name. */
export function findFiles({ folder, patterns }: { folder: string; patterns: readonly string[] }): string[] {
  return patterns
    .flatMap((pattern) =>
      pattern.split("/").reduce((parents, name) => parents.flatMap((parent) => matches(parent, name)), [folder]),
    )
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

function matches(folder: string, pattern: string): string[] {
  const [head = "", tail] = pattern.split("*");
  const names = listFolder(folder).filter((name) =>
    tail === undefined ? name === head : name.startsWith(head) && name.endsWith(tail),
  );
  return names.sort().map((name) => join(folder, name));
}
