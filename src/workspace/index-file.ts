// What errand reads from git's index by itself; the layout is in gitformat-index(5).

const HEADER = 12;
const STAT_FIELDS = 40;
const MODE_AT = 24;
const LOWER_CASE = 0x61;
const SUBMODULE = 0o160000;
/** assume-unchanged, the bit that announces more flags, skip-worktree among them, and the sides of a conflict. */
const ODD_FLAGS = 0xf000;
const NAME_BYTES = 0xfff;

/** An index with no submodule, no conflict and no flag that hides an edit, as nearly all are. Names and ids are bytes. */
export interface PlainIndex {
  /** Its files in order, and undefined after the last. */
  file(position: number): { name: string; mode: number; id: string } | undefined;
  /**
   * The trees that git has already stored for its folders, by their names with a closing slash, and how many
   * files lie under each. Undefined if the index keeps no record of them.
   */
  trees(): Map<string, Subtree> | undefined;
}

export interface Subtree {
  id: string;
  files: number;
}

/** Undefined for any other index, and for a layout that is not read here: version 4, or one split in two files. */
export function plainIndex(index: Buffer, hashBytes: number): PlainIndex | undefined {
  const end = index.length - hashBytes;
  if (end < HEADER || index.readUInt32BE(4) > 3) return undefined;
  const nameAt = STAT_FIELDS + hashBytes + 2;
  const starts: number[] = [];
  let at = HEADER;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    if (at + nameAt > end) return undefined;
    const flags = index.readUInt16BE(at + nameAt - 2);
    const nameBytes = flags & NAME_BYTES;
    if (index.readUInt32BE(at + MODE_AT) === SUBMODULE || flags & ODD_FLAGS || nameBytes === NAME_BYTES)
      return undefined;
    starts.push(at);
    // An entry is padded to a multiple of eight, with at least one NUL.
    at += (nameAt + nameBytes + 8) & ~7;
  }
  let record: Buffer | undefined;
  // An extension whose name is in lower case changes what the entries mean.
  while (at + 8 <= end && index.readUInt8(at) < LOWER_CASE) {
    const next = at + 8 + index.readUInt32BE(at + 4);
    if (index.toString("latin1", at, at + 4) === "TREE") record = index.subarray(at + 8, next);
    at = next;
  }
  if (at !== end) return undefined;
  return {
    file(position) {
      const start = starts[position];
      if (start === undefined) return undefined;
      return {
        name: index.toString("latin1", start + nameAt, index.indexOf(0, start + nameAt)),
        mode: index.readUInt32BE(start + MODE_AT),
        id: index.toString("latin1", start + STAT_FIELDS, start + STAT_FIELDS + hashBytes),
      };
    },
    trees: () => record && cachedTrees(record, hashBytes),
  };
}

/** Each folder is `name NUL files SP subfolders LF id`, then its subfolders. A stale one has -1 files and no id. */
function cachedTrees(record: Buffer, hashBytes: number): Map<string, Subtree> {
  const trees = new Map<string, Subtree>();
  let at = 0;
  const upTo = (separator: string): string => {
    const start = at;
    at = record.indexOf(separator, start) + 1;
    if (at === 0) throw new Error("git's index is damaged");
    return record.toString("latin1", start, at - 1);
  };
  const readFolder = (parent: string): void => {
    const [name, files, subfolders] = [upTo("\0"), Number(upTo(" ")), Number(upTo("\n"))];
    const path = name && `${parent}${name}/`;
    if (files > 0) trees.set(path, { id: record.toString("latin1", at, at + hashBytes), files });
    if (files >= 0) at += hashBytes;
    for (let left = subfolders; left > 0; left--) readFolder(path);
  };
  readFolder("");
  return trees;
}
