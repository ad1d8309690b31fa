import { constants, copyFileSync, existsSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { layout } from "../store/layout.ts";
import type { Captured } from "../system/child.ts";
import { ifPresent, listFolder, makeFolder, remove, replace } from "../system/files.ts";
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
  repository: Repository | undefined;
  /** Undefined if they need not outlast the private directory. */
  objects: string | undefined;
}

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
export async function withPrivateGitDir<T>(
  { root, repository, objects }: Source,
  work: (git: PrivateGitDir) => Promise<T>,
): Promise<T> {
  const store = layout.temporary(newId());
  try {
    return await work(PrivateGitDir.create(store, root, repository, objects));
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
  static create(store: string, root: string, repository?: Repository, objects = join(store, "objects")): PrivateGitDir {
    for (const folder of [join(objects, "info"), join(store, "refs"), join(store, "info")]) makeFolder(folder);
    const write = (file: string, content: string): void => writeFileSync(join(store, file), content, { mode: 0o600 });
    write("HEAD", `${repository?.head ?? "ref: refs/heads/none"}\n`);
    // This file outranks every .gitattributes. A filter or merge driver is a program, and may be the agent's.
    write("info/attributes", repository ? "* -filter !merge\n" : "* -filter !merge -text\n");
    if (repository) {
      const { gitDir, commonDir, objectFormat } = repository;
      const format = `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${objectFormat}\n`;
      write("config", `${format}[include]\npath = ${JSON.stringify(join(commonDir, "config"))}\n`);
      const alternates = join(objects, "info", "alternates");
      if (!existsSync(alternates)) replace(alternates, `${join(commonDir, "objects")}\n`);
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

  tryRun(args: readonly string[], signal?: AbortSignal): Promise<Captured> {
    return tryGit([...SETTINGS, ...args], { ...this.#place(), signal });
  }

  async updateIndex(flags: readonly string[], names: readonly string[]): Promise<void> {
    if (names.length > 0) await this.run(["update-index", ...flags, "-z", "--stdin"], itemized(names));
  }

  async stage({ present, gone }: Staging): Promise<void> {
    await this.updateIndex(["--add", "--remove", "--replace"], present);
    await this.updateIndex(["--force-remove"], gone);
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

/** Keeps the file's time: by its index's time, git knows which same-size edits it cannot rule out. */
function copy(from: string, to: string): void {
  ifPresent(() => {
    const seconds = Math.floor(statSync(from).mtimeMs) / 1000;
    // Without the flag the copy is first truncated, after which ext4 writes it to disk at once.
    copyFileSync(from, to, constants.COPYFILE_EXCL);
    utimesSync(to, seconds, seconds);
  });
}
