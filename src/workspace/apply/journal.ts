import * as fs from "node:fs";
import { join, posix } from "node:path";
import { layout } from "../../store/layout.ts";
import { errorCode, ifPresent, makeFolder, readRecord, remove, replace } from "../../system/files.ts";
import { retryOnFileLock } from "../../system/retry.ts";
import { readApplyState } from "../apply-state.ts";
import { onDisk, statOf } from "../stamps.ts";

/**
 * Makes a write of many files all or nothing. The journal holds each file as it was and as it will
 * be, before any is touched. Writing the `ApplyState` commits; until then, recovery puts everything back.
 */
export class WriteJournal {
  /** The folders of the two versions. A name that is missing from one does not exist in that version. */
  readonly old: string;
  readonly new: string;
  readonly #root: string;
  readonly #folder: string;
  readonly #record: string;

  constructor(root: string) {
    this.#root = root;
    this.#folder = layout.journal(root);
    this.#record = join(this.#folder, "journal.json");
    this.old = join(this.#folder, "old");
    this.new = join(this.#folder, "new");
  }

  /** Whether a write has begun and not been cleared away. */
  get isOpen(): boolean {
    return fs.existsSync(this.#record);
  }

  /** Keeps the present version of some files. Names are bytes. */
  keep(names: readonly string[]): void {
    for (const folder of [this.old, this.new]) makeFolder(folder);
    for (const name of names.filter((each) => versionAt(this.#root, each))) {
      fs.mkdirSync(onDisk(this.old, posix.dirname(name)), { recursive: true });
      copy(onDisk(this.old, name), this.#root, name);
    }
  }

  /** Writes the new version. Returns the name of a file that changed in the meantime, having stopped there. */
  write(entry: Entry): string | undefined {
    replace(this.#record, JSON.stringify({ version: 1, ...entry }));
    for (const name of removalsFirst(entry.names, this.new)) {
      if (!same(versionAt(this.#root, name), versionAt(this.old, name))) return name;
      this.#place(name, this.new, entry.id);
    }
    return undefined;
  }

  /** Ends a write: keeps it if its `ApplyState` has it, and otherwise undoes it. It can itself be cut short and run again. */
  close(): void {
    const entry = readRecord<Entry>(this.#record);
    if (entry && readApplyState(entry.ledger)?.transfer !== entry.id) {
      for (const name of entry.names) unlink(onDisk(this.#root, draftOf(name, entry.id)));
      for (const name of removalsFirst(entry.names, this.old)) {
        // A file that is neither version has been edited since, and that edit is the user's.
        if (same(versionAt(this.#root, name), versionAt(this.new, name))) this.#place(name, this.old, entry.id);
        else if (!versionAt(this.old, name)) this.#dropEmptyFolders(name);
      }
    }
    // The record first: without it, half-deleted versions mean nothing.
    remove(this.#record);
    remove(this.#folder);
  }

  #place(name: string, version: string, id: string): void {
    const target = onDisk(this.#root, name);
    if (!versionAt(version, name)) {
      if (versionAt(this.#root, name)) retryOnFileLock(() => fs.unlinkSync(target));
      this.#dropEmptyFolders(name);
      return;
    }
    if (statOf(this.#root, name)?.isDirectory()) removeEmptyTree(target);
    fs.mkdirSync(onDisk(this.#root, posix.dirname(name)), { recursive: true });
    const draft = onDisk(this.#root, draftOf(name, id));
    copy(draft, version, name);
    retryOnFileLock(() => fs.renameSync(draft, target));
  }

  #dropEmptyFolders(name: string): void {
    for (let folder = posix.dirname(name); folder !== "."; folder = posix.dirname(folder)) {
      try {
        if (isPlainPath(this.#root, `${folder}/`)) fs.rmdirSync(onDisk(this.#root, folder));
      } catch (error) {
        if (errorCode(error) !== "ENOENT") return;
      }
    }
  }
}

interface Entry {
  id: string;
  /** The file of the `ApplyState`. */
  ledger: string;
  names: string[];
}

type Version = { mode: number; content: Buffer } | undefined;

/** A file or link, read without following any link on the way to it. */
function versionAt(root: string, name: string): Version {
  const stats = isPlainPath(root, name) ? statOf(root, name) : undefined;
  if (!stats || stats.isDirectory()) return undefined;
  const path = onDisk(root, name);
  return {
    mode: stats.mode,
    get content() {
      return stats.isSymbolicLink() ? fs.readlinkSync(path, "buffer") : fs.readFileSync(path);
    },
  };
}

function isPlainPath(root: string, name: string): boolean {
  const parts = name.split("/").slice(0, -1);
  return parts.every((_, index) => statOf(root, parts.slice(0, index + 1).join("/"))?.isDirectory());
}

function same(a: Version, b: Version): boolean {
  return a && b ? a.mode === b.mode && a.content.equals(b.content) : a === b;
}

/** So that a file can take the place of a folder, and a folder that of a file. */
function removalsFirst(names: readonly string[], version: string): string[] {
  const stays = new Set(names.filter((name) => versionAt(version, name)));
  return [...names.filter((name) => !stays.has(name)), ...stays];
}

function draftOf(name: string, id: string): string {
  return posix.join(posix.dirname(name), `.errand-${id}.tmp`);
}

function copy(to: Buffer, root: string, name: string): void {
  const from = onDisk(root, name);
  if (statOf(root, name)?.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from, "buffer"), to);
  else fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
}

function unlink(path: Buffer): void {
  ifPresent(() => retryOnFileLock(() => fs.unlinkSync(path)));
}

/** Fails on the first file, which is how it differs from `rm -r`. */
function removeEmptyTree(folder: Buffer): void {
  for (const name of fs.readdirSync(folder, "buffer")) removeEmptyTree(Buffer.concat([folder, Buffer.from("/"), name]));
  fs.rmdirSync(folder);
}
