import { constants, copyFileSync, existsSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Change } from "../core/receipt.ts";
import { ifPresent, listFolder, makeFolder, readText } from "../system/files.ts";
import { type GitOptions, git, gitEnvironment, items, toBytes, tryGit } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { together } from "../system/timing.ts";
import { type PlainIndex, plainIndex } from "./index-file.ts";
import { type ObjectStore, storeCommit, storeTree } from "./objects.ts";

type Paths = readonly string[] | Promise<readonly string[]>;

/** Files to bring an index up to date with, and files to take out of it. */
export interface Staging {
  present: readonly string[];
  gone: readonly string[];
}

// Given on the command line, to outrank the repository's config, which the shadow includes.
const SETTINGS = [
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "index.sparse=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.trustCtime=true",
  "core.checkStat=default",
  "core.safecrlf=false",
  "core.fsync=none",
  "merge.default=text",
  "merge.directoryRenames=false",
].flatMap((setting) => ["-c", setting]);

/**
 * A git directory of errand's own over a folder of the user's. It reads the user's objects and
 * writes its own, so their index, refs and object store are never touched.
 */
export class PrivateGitDir {
  readonly #store: string;
  readonly #root: string;
  readonly #index: string;
  readonly #objects: string;
  #env: NodeJS.ProcessEnv | undefined;

  constructor(store: string, root: string, index = "index", objects = join(store, "objects")) {
    this.#objects = objects;
    this.#store = store;
    this.#root = root;
    this.#index = join(store, index);
  }

  /** Makes the directory by hand, since `git init` would be one more process in every run. */
  static create(store: string, root: string, repository?: Repository, objects?: string): PrivateGitDir {
    for (const folder of ["objects/info", "refs", "info"]) makeFolder(join(store, folder));
    const write = (file: string, content: string): void => writeFileSync(join(store, file), content, { mode: 0o600 });
    write("HEAD", `${repository?.head ?? "ref: refs/heads/none"}\n`);
    // This file outranks every .gitattributes. A filter or merge driver is a program, and may be the agent's.
    write("info/attributes", repository ? "* -filter !merge\n" : "* -filter !merge -text\n");
    if (repository) {
      const { gitDir, commonDir, objectFormat } = repository;
      const format = `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${objectFormat}\n`;
      write("config", `${format}[include]\npath = ${JSON.stringify(join(commonDir, "config"))}\n`);
      write("objects/info/alternates", `${join(commonDir, "objects")}\n`);
      copy(join(commonDir, "info", "exclude"), join(store, "info", "exclude"));
      for (const file of listFolder(gitDir).filter((name) => name === "index" || name.startsWith("sharedindex."))) {
        copy(join(gitDir, file), join(store, file));
      }
    }
    return new PrivateGitDir(store, root, "index", objects);
  }

  /** The same shadow with a copy of its index, so that two readers cannot disturb each other. */
  fork(index: string): PrivateGitDir {
    copy(this.#index, join(this.#store, index));
    return new PrivateGitDir(this.#store, this.#root, index, this.#objects);
  }

  /** Runs git, with `paths` on its stdin for `-z`. */
  git(args: readonly string[], paths: Paths = []): Promise<string> {
    const input = Promise.resolve(paths).then((known) => known.map((path) => `${path}\0`).join(""));
    return git([...SETTINGS, ...args], { ...this.#place(), input });
  }

  tryGit(args: readonly string[], signal?: AbortSignal): ReturnType<typeof tryGit> {
    return tryGit([...SETTINGS, ...args], { ...this.#place(), signal });
  }

  commit(tree: string, parent: string | undefined, message: string): string {
    return storeCommit(this.#objectStore(), tree, parent, message);
  }

  #objectStore(): ObjectStore {
    const isSha256 = readText(join(this.#store, "config"))?.includes("\nobjectformat = sha256\n");
    return { folder: this.#objects, format: isSha256 ? "sha256" : "sha1" };
  }

  #plainIndex({ format }: ObjectStore): PlainIndex | undefined {
    const index = ifPresent(() => readFileSync(this.#index));
    return index && plainIndex(index, format === "sha1" ? 20 : 32);
  }

  #place(): GitOptions {
    this.#env ??= {
      ...gitEnvironment(),
      GIT_DIR: this.#store,
      GIT_WORK_TREE: this.#root,
      GIT_INDEX_FILE: this.#index,
      GIT_OBJECT_DIRECTORY: this.#objects,
    };
    return { cwd: this.#root, env: this.#env };
  }

  /** Runs `update-index` on some paths, unless there are known to be none. */
  async update(flags: readonly string[], paths: Paths): Promise<void> {
    if (paths instanceof Promise || paths.length > 0)
      await this.git(["update-index", ...flags, "-z", "--stdin"], paths);
  }

  /** git starts up while a promised `files` is being worked out: in a small repository, starting is most of its cost. */
  async stage(files: Staging | Promise<Staging>): Promise<void> {
    const present = files instanceof Promise ? files.then((known) => known.present).catch(() => []) : files.present;
    await together(files, this.update(["--add", "--remove", "--replace"], present));
    await this.update(["--force-remove"], (await files).gone);
  }

  /** The submodules in the index, each with its commit, and the files whose flags hide their edits from git. */
  async oddities(): Promise<{ submodules: Map<string, string>; hidden: string[] }> {
    const isPlain = this.#plainIndex(this.#objectStore()) || !existsSync(this.#index);
    const listing = isPlain ? "" : await this.git(["ls-files", "-z", "-v", "--stage"]);
    const links = [...listing.matchAll(/(?:^|\0). 160000 (\w+) \d\t([^\0]+)/g)];
    return {
      submodules: new Map(links.map(([, commit = "", name = ""]) => [name, commit])),
      hidden: [...listing.matchAll(/(?:^|\0)[a-zS] \d+ [^\t]+\t([^\0]+)/g)].map(([, name = ""]) => name),
    };
  }

  async writeTree(): Promise<string> {
    const objects = this.#objectStore();
    const index = this.#plainIndex(objects);
    const stored = index?.trees();
    if (index && stored) return storeTree(objects, index, stored);
    // A partial clone lacks some objects.
    return (await this.git(["write-tree", "--missing-ok"])).trim();
  }

  /** The files that differ between two trees, which may still be in the making. Their paths are still bytes. */
  async compare(before: string | Promise<string>, after: string | Promise<string>): Promise<Change[]> {
    if (before === after) return [];
    const trees = together(before, after);
    const input = trees.then((pair) => `${pair.join(" ")}\n`).catch(() => "");
    const args = [...SETTINGS, "diff-tree", "--stdin", "-r", "-M", "-z", "--raw", "--numstat", "--no-textconv"];
    const [, reply] = await together(trees, git(args, { ...this.#place(), input }));
    // It repeats the line that it was given, unless it cannot read a tree; and it exits 0 even then.
    const line = await input;
    if (!reply.startsWith(line)) throw new Error(`git cannot read one of the trees ${line.trim()}`);
    const output = items(reply.slice(line.length));
    const changes: Change[] = [];
    let at = 0;
    const next = (): string => output[at++] ?? "";
    while (output[at]?.startsWith(":")) {
      const letter = next().split(" ")[4]?.[0];
      const from = letter === "R" ? { from: next() } : {};
      const status = letter === "A" ? "added" : letter === "D" ? "deleted" : letter === "R" ? "renamed" : "modified";
      changes.push({ path: next(), status, ...from, added: null, removed: null });
    }
    for (const change of changes) {
      const [added, removed] = next().split("\t");
      if (added !== "-") Object.assign(change, { added: Number(added), removed: Number(removed) });
      if (change.status === "renamed") at += 2;
    }
    return changes;
  }
}

/** The path on disk of a name that git printed. */
export function onDisk(root: string, name: string): Buffer {
  return Buffer.from(`${toBytes(root)}/${name}`, "latin1");
}

/** Keeps the file's time: by its index's time, git knows which same-size edits it cannot rule out. */
function copy(from: string, to: string): void {
  ifPresent(() => {
    const seconds = Math.floor(statSync(from).mtimeMs) / 1000;
    // Without the flag the copy is first truncated, after which ext4 writes it to disk at once.
    copyFileSync(from, to, constants.COPYFILE_EXCL);
    utimesSync(to, seconds, seconds);
  });
}
