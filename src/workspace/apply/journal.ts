import * as fs from "node:fs";
import { dirname, join, posix } from "node:path";
import { Failure } from "../../core/failure.ts";
import { layout } from "../../store/layout.ts";
import { readIfWhole } from "../../store/records.ts";
import { ifPresent, makeFolder, readBytes, remove } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";
import { retryOnFileLock } from "../../system/retry.ts";
import { replaceAndSync, syncFiles } from "../../system/sync.ts";
import { within } from "../../system/timing.ts";
import type { ApplyState } from "../apply-state.ts";
import { filesAmong, folderTest, onDisk, statOf } from "../stamps.ts";

const PIECE = 2 ** 20;
const TIDYING_MS = 100;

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
  keep(files: ReadonlyMap<string, fs.Stats>): void {
    for (const folder of [this.old, this.new]) makeFolder(folder);
    for (const folder of foldersOf(files.keys())) fs.mkdirSync(onDisk(this.old, folder), { recursive: true });
    for (const [name, stats] of files) {
      try {
        // Each file is replaced and never written to, so a second name keeps it, at no cost.
        if (stats.isFile()) fs.linkSync(onDisk(this.#root, name), onDisk(this.old, name));
        else copy(onDisk(this.old, name), this.#root, name, stats);
      } catch {
        copy(onDisk(this.old, name), this.#root, name, stats);
      }
    }
  }

  /** Writes the new version. It stops at a file that is no longer as it was `seen`, and returns its name. */
  write(entry: Entry, seen: ReadonlyMap<string, fs.Stats>): string | undefined {
    const fresh = filesAmong(this.new, entry.names);
    syncFiles([...pathsToSync(this.old, seen), ...pathsToSync(this.new, fresh)], this.#folder);
    replaceAndSync(this.#record, JSON.stringify({ version: 1, ...entry }));
    const changed = this.#place(entry, this.new, fresh, (name, now) => identity(now) === identity(seen.get(name)));
    // Before the state says that they are applied, after which the work's other copies may be deleted.
    if (changed === undefined) this.#sync(entry, fresh);
    return changed;
  }

  /** Ends a write: keeps it if its `ApplyState` has it, and otherwise undoes it. It can itself be cut short and run again. */
  async close(): Promise<void> {
    const entry = readIfWhole<Entry>(this.#record, { id: "string", ledger: "string", names: "array" });
    if (!entry && this.isOpen) throw this.#setAside();
    if (entry && readIfWhole<ApplyState>(entry.ledger, { transfer: "string" })?.transfer !== entry.id)
      this.#undo(entry);
    // The record first: without it, half-deleted versions mean nothing.
    remove(this.#record);
    if (!fs.existsSync(this.#folder)) return;
    // Deleting many files can take longer than writing them, and nobody need wait for that.
    const discarded = layout.temporary(newId());
    makeFolder(dirname(discarded));
    retryOnFileLock(() => fs.renameSync(this.#folder, discarded));
    await within(
      TIDYING_MS,
      fs.promises.rm(discarded, { recursive: true, maxRetries: 3 }).catch(() => {}),
    );
  }

  #undo(entry: Entry): void {
    for (const folder of foldersOf(entry.names)) unlink(onDisk(this.#root, draftIn(folder, entry.id)));
    const [fresh, now] = [filesAmong(this.new, entry.names), filesAmong(this.#root, entry.names)];
    // A file that is not the new version was never written, or has been edited since, and that edit is the user's.
    const isWritten = (name: string): boolean =>
      isSame(onDisk(this.#root, name), now.get(name), onDisk(this.new, name), fresh.get(name));
    const written = { ...entry, names: entry.names.filter(isWritten) };
    const restored = filesAmong(this.old, written.names);
    this.#dropEmptyFolders([...fresh.keys()]);
    this.#place(written, this.old, restored, () => true);
    this.#sync(written, restored);
  }

  /** Makes the entry's files those of `version`, which has `files`. Stops at one that is not `expected`, and returns it. */
  #place(
    { id, names }: Entry,
    version: string,
    files: ReadonlyMap<string, fs.Stats>,
    expected: (name: string, now: fs.Stats | undefined) => boolean,
  ): string | undefined {
    // Removals first, so that a file can take the place of a folder, and a folder that of a file.
    const going = names.filter((name) => !files.has(name));
    for (const name of filesAmong(this.#root, going).keys()) {
      if (!expected(name, statOf(this.#root, name))) return name;
      retryOnFileLock(() => fs.unlinkSync(onDisk(this.#root, name)));
    }
    this.#dropEmptyFolders(going);
    for (const folder of foldersOf(files.keys())) fs.mkdirSync(onDisk(this.#root, folder), { recursive: true });
    for (const [name, stats] of files) {
      const [target, draft] = [onDisk(this.#root, name), onDisk(this.#root, draftIn(posix.dirname(name), id))];
      const now = statOf(this.#root, name);
      if (now?.isDirectory()) removeEmptyTree(target);
      else if (!expected(name, now)) return name;
      copy(draft, version, name, stats);
      retryOnFileLock(() => fs.renameSync(draft, target));
    }
    return undefined;
  }

  #sync({ names }: Entry, files: ReadonlyMap<string, fs.Stats>): void {
    syncFiles(pathsToSync(this.#root, files, names), this.#root);
  }

  #dropEmptyFolders(names: readonly string[]): void {
    const isFolder = folderTest(this.#root);
    for (const folder of foldersOf(names).reverse()) {
      try {
        if (folder !== "." && isFolder(folder)) fs.rmdirSync(onDisk(this.#root, folder));
      } catch {
        // It has other files.
      }
    }
  }

  /** Without its record nothing can be rolled back, but both versions are kept, and later commands can go on. */
  #setAside(): Failure {
    const kept = `${this.#folder}-${newId()}`;
    fs.renameSync(this.#folder, kept);
    const message = `An apply or undo in ${this.#root} was cut short, and its record ${join(kept, "journal.json")} is damaged.`;
    return new Failure("damaged", message, { remedy: `Compare your files with the folders old and new in ${kept}.` });
  }
}

interface Entry {
  id: string;
  /** The file of the `ApplyState`. */
  ledger: string;
  names: string[];
}

/** Every folder on the way to these files, each after its parent. */
function foldersOf(names: Iterable<string>): string[] {
  const folders = new Set<string>();
  const add = (folder: string): void => {
    if (folder !== "." && !folders.has(folder)) add(posix.dirname(folder));
    folders.add(folder);
  };
  for (const name of names) add(posix.dirname(name));
  return [...folders];
}

function pathsToSync(
  root: string,
  files: ReadonlyMap<string, fs.Stats>,
  names: Iterable<string> = files.keys(),
): Buffer[] {
  const regular = [...files].flatMap(([name, stats]) => (stats.isFile() ? name : []));
  return [...regular, ...foldersOf(names)].map((name) => onDisk(root, name));
}

/** Not the time of its last change of status, which a new link moves. */
function identity(stats: fs.Stats | undefined): string | undefined {
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.mode}`;
}

function isSame(a: Buffer, ofA: fs.Stats | undefined, b: Buffer, ofB: fs.Stats | undefined): boolean {
  if (!ofA || !ofB) return ofA === ofB;
  if (ofA.mode !== ofB.mode || ofA.size !== ofB.size) return false;
  if (ofA.isSymbolicLink()) return fs.readlinkSync(a, "latin1") === fs.readlinkSync(b, "latin1");
  for (let at = 0; at < ofA.size; at += PIECE) {
    const end = Math.min(at + PIECE, ofA.size);
    if (!readBytes(a, at, end).equals(readBytes(b, at, end))) return false;
  }
  return true;
}

function draftIn(folder: string, id: string): string {
  return posix.join(folder, `.errand-${id}.tmp`);
}

function copy(to: Buffer, root: string, name: string, stats: fs.Stats): void {
  const from = onDisk(root, name);
  if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from, "buffer"), to);
  else fs.copyFileSync(from, to, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
}

function unlink(path: Buffer): void {
  ifPresent(() => retryOnFileLock(() => fs.unlinkSync(path)));
}

/** Fails on the first file, which is how it differs from `rm -r`. */
function removeEmptyTree(folder: Buffer): void {
  for (const name of fs.readdirSync(folder, "buffer")) removeEmptyTree(Buffer.concat([folder, Buffer.from("/"), name]));
  fs.rmdirSync(folder);
}
