import { constants, copyFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { layout } from "../store/layout.ts";
import type { Captured } from "../system/child.ts";
import { ifPresent, listFolder, makeFolder, readText, remove, replace } from "../system/files.ts";
import { configured, type GitOptions, git, gitEnvironment, itemized, tryGit } from "../system/git.ts";
import { newId } from "../system/ids.ts";
import type { Repository } from "../system/repository.ts";

/** Files to bring an index up to date with, and files to take out of it. */
export interface Staging {
  present: readonly string[];
  gone: readonly string[];
}

/** A folder of the user's, and where errand keeps the objects that it makes from that. */
export interface Source {
  root: string;
  /** Undefined for a folder that is no repository. */
  repository?: Repository | undefined;
  /** Undefined if they need not outlast the private directory. */
  objects?: string | undefined;
  /** The format of those objects, where no repository says it. */
  objectFormat?: string;
}

const NO_HEAD = "ref: refs/heads/none";

// Given on the command line, to outrank the repository's config, which the private one includes.
const SETTINGS = configured(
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
);

/** Lends `work` a private git directory that lasts only as long as it does. */
export async function withPrivateGitDir<T>(source: Source, work: (git: PrivateGitDir) => Promise<T>): Promise<T> {
  const store = layout.temporary(newId());
  try {
    return await work(PrivateGitDir.create(store, source));
  } finally {
    remove(store);
  }
}

/**
 * A git directory of errand's own over a folder of the user's. It reads the user's objects and
 * writes its own, so their index, refs and object store are never touched.
 */
export class PrivateGitDir {
  readonly root: string;
  readonly objects: string;
  readonly #store: string;
  readonly #index: string;

  constructor(store: string, root: string, index = "index", objects = join(store, "objects")) {
    this.root = root;
    this.objects = objects;
    this.#store = store;
    this.#index = join(store, index);
  }

  /** Makes one in `store`, with a copy of the repository's index. `git init` would bring the user's templates. */
  static create(store: string, source: Source): PrivateGitDir {
    const { root, repository, objects = join(store, "objects") } = source;
    const { objectFormat = "sha1" } = repository ?? source;
    for (const folder of [join(objects, "info"), join(store, "refs"), join(store, "info")]) makeFolder(folder);
    const write = (file: string, content: string): void => writeFileSync(join(store, file), content, { mode: 0o600 });
    write("HEAD", `${repository?.head ?? NO_HEAD}\n`);
    // This file outranks every .gitattributes. A filter or merge driver is a program, and may be the agent's.
    write("info/attributes", repository ? "* -filter !merge\n" : "* -filter !merge -text\n");
    const included = repository ? `[include]\npath = ${JSON.stringify(join(repository.commonDir, "config"))}\n` : "";
    write("config", `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${objectFormat}\n${included}`);
    if (repository) {
      const { gitDir, commonDir } = repository;
      borrow(objects, join(commonDir, "objects"));
      copy(join(commonDir, "info", "exclude"), join(store, "info", "exclude"));
      for (const file of listFolder(gitDir).filter((name) => name === "index" || name.startsWith("sharedindex."))) {
        copy(join(gitDir, file), join(store, file));
      }
    }
    return new PrivateGitDir(store, root, "index", objects);
  }

  /** The same directory with a copy of its index, so that two readers cannot disturb each other. */
  fork(): PrivateGitDir {
    const index = `index.${newId()}`;
    copy(this.#index, join(this.#store, index));
    return new PrivateGitDir(this.#store, this.root, index, this.objects);
  }

  run(args: readonly string[], input = ""): Promise<string> {
    return git([...SETTINGS, ...args], { ...this.#place(), input });
  }

  tryRun(args: readonly string[]): Promise<Captured> {
    return tryGit([...SETTINGS, ...args], this.#place());
  }

  /** Gives a commit a name, in this directory alone. */
  name(branch: string, commit: string): void {
    replace(join(this.#store, "refs", "heads", branch), `${commit}\n`);
  }

  /** For when the repository no longer has that commit. Only the speed of a status depends on it. */
  forgetHead(): void {
    replace(join(this.#store, "HEAD"), `${NO_HEAD}\n`);
  }

  async updateIndex(flags: readonly string[], names: readonly string[]): Promise<void> {
    if (names.length > 0) await this.run(["update-index", ...flags, "-z", "--stdin"], itemized(names));
  }

  async stage({ present, gone }: Staging): Promise<void> {
    await this.updateIndex(["--add", "--remove", "--replace"], present);
    // From the end, or git moves the whole index up for each.
    await this.updateIndex(["--force-remove"], gone.toReversed());
  }

  async writeTree(): Promise<string> {
    // A partial clone lacks some objects.
    return (await this.run(["write-tree", "--missing-ok"])).trim();
  }

  #place(): GitOptions {
    const env = {
      ...gitEnvironment(),
      GIT_DIR: this.#store,
      GIT_WORK_TREE: this.root,
      GIT_INDEX_FILE: this.#index,
      GIT_OBJECT_DIRECTORY: this.objects,
    };
    return { cwd: this.root, env };
  }
}

/** Lets one folder of objects read another. Earlier ones stay listed: they may be a submodule's. */
export function borrow(objects: string, lender: string): void {
  const file = join(objects, "info", "alternates");
  const lenders = (readText(file) ?? "").split("\n").filter(Boolean);
  if (!lenders.includes(lender)) replace(file, `${[...lenders, lender].join("\n")}\n`);
}

/** Keeps the file's time: by its index's time, git knows which same-size edits it cannot rule out. */
function copy(from: string, to: string): void {
  ifPresent(() => {
    const stats = statSync(from);
    // A pipe would never end.
    if (!stats.isFile()) return;
    const seconds = Math.floor(stats.mtimeMs) / 1000;
    // Without the flag the copy is first truncated, after which ext4 writes it to disk at once.
    copyFileSync(from, to, constants.COPYFILE_EXCL);
    utimesSync(to, seconds, seconds);
  });
}
