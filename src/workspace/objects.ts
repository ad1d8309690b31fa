// git's trees and commits, written without git: in a small repository, starting it costs more than all the rest.
// Files are always left to git, which knows how to convert their content.
import type { createHash } from "node:crypto";
import { chmodSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { deflateSync } from "node:zlib";
import { replace } from "../system/files.ts";
import type { PlainIndex, Subtree } from "./index-file.ts";

/** A folder of git's objects, and the hash that names them. */
export interface ObjectStore {
  folder: string;
  format: "sha1" | "sha256";
}

/** Stores the tree of an index, as `git write-tree` would. Only folders that are not in `stored` are read. */
export function storeTree(objects: ObjectStore, index: PlainIndex, stored: ReadonlyMap<string, Subtree>): string {
  const storeFolder = (path: string, first: number): Subtree => {
    const known = stored.get(path);
    if (known) return known;
    let content = "";
    let next = first;
    // The index is sorted as trees are, and the files under a folder follow each other.
    for (let file = index.file(next); file?.name.startsWith(path); file = index.file(next)) {
      const slash = file.name.indexOf("/", path.length);
      if (slash < 0) {
        content += `${file.mode.toString(8)} ${file.name.slice(path.length)}\0${file.id}`;
        next += 1;
      } else {
        const { id, files } = storeFolder(file.name.slice(0, slash + 1), next);
        content += `40000 ${file.name.slice(path.length, slash)}\0${id}`;
        next += files;
      }
    }
    return { id: Buffer.from(store(objects, "tree", content), "hex").toString("latin1"), files: next - first };
  };
  return Buffer.from(storeFolder("", 0).id, "latin1").toString("hex");
}

export function storeCommit(objects: ObjectStore, tree: string, parent: string | undefined, message: string): string {
  const who = `errand <errand@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
  const lines = [`tree ${tree}`, ...(parent ? [`parent ${parent}`] : []), `author ${who}`, `committer ${who}`];
  return store(objects, "commit", `${lines.join("\n")}\n\n${message}\n`);
}

/** Not imported: they cost 10 ms and 2 MB, and a run that changes nothing has no use for them. */
export function loadEncoders(): { createHash: typeof createHash; deflateSync: typeof deflateSync } {
  return {
    createHash: process.getBuiltinModule("node:crypto").createHash,
    deflateSync: process.getBuiltinModule("node:zlib").deflateSync,
  };
}

/** Writes a loose object, whose content is bytes, and returns its id in hex. */
function store({ folder, format }: ObjectStore, type: "tree" | "commit", content: string): string {
  const { createHash, deflateSync } = loadEncoders();
  const object = Buffer.from(`${type} ${content.length}\0${content}`, "latin1");
  const id = createHash(format).update(object).digest("hex");
  const shelf = join(folder, id.slice(0, 2));
  const path = join(shelf, id.slice(2));
  if (existsSync(path)) return id;
  const isNewShelf = !existsSync(shelf);
  replace(path, deflateSync(object, { level: 1 }));
  // Whoever shares the repository must be able to read the object, and to add others beside it.
  const { mode } = statSync(folder);
  if (isNewShelf) allow(shelf, mode & 0o7777);
  allow(path, mode & 0o444);
  return id;
}

/** Only where some of `mode` is lacking: a disk without permissions shows them all, and refuses `chmod`. */
function allow(path: string, mode: number): void {
  if (mode & ~statSync(path).mode) chmodSync(path, mode);
}
