import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { destinationOf, isInside } from "../system/paths.ts";
import { type Grammar, pathsAmong } from "./arguments.ts";
import type { PlainWord } from "./parse.ts";
import { ANY, DIGITS } from "./programs.ts";

const DIFF = `--cached --check --color --compact-summary --diff-filter --exit-code --find-renames --ignore-all-space --merge-base --name-only --name-status --no-color --no-ext-diff --no-patch --no-renames --numstat --patch --quiet --raw --shortstat --staged --stat --summary --unified --word-diff`;
const HISTORY: Grammar = {
  switches: `bipsuwz${DIGITS} ${DIFF} --abbrev-commit --all --branches --count --date --decorate --first-parent --follow --format --graph --left-right --merges --no-decorate --no-merges --oneline --pretty --reverse --tags`,
  valued: "nGS --after --author --before --grep --max-count --since --skip --until",
  joined: "MU",
};

const COMMANDS = new Map<string, Grammar>([
  ["blame", { switches: "eflnsw --date --porcelain", valued: "L" }],
  // With an operand, these three would make something.
  ["branch", { switches: "alrv --all --list --no-color --remotes --show-current --verbose", operands: "none" }],
  ["remote", { switches: "v --verbose", operands: "none" }],
  ["tag", { switches: "l --list", operands: "none" }],
  ["cat-file", { switches: "epst" }],
  ["describe", { switches: " --abbrev --always --long --tags" }],
  ["diff", { switches: `bpsuwz ${DIFF}`, joined: "MU" }],
  ["grep", { switches: "EFHILPchilnovw --cached --count --line-number --name-only", valued: "eABC", script: ANY }],
  ["log", HISTORY],
  ["ls-files", { switches: "cdmostz --cached --deleted --exclude-standard --modified --others --stage" }],
  ["ls-tree", { switches: "dlrtz --name-only" }],
  ["merge-base", { switches: " --is-ancestor" }],
  ["rev-list", HISTORY],
  ["rev-parse", { switches: "q --abbrev-ref --is-inside-work-tree --short --show-prefix --show-toplevel --verify" }],
  ["shortlog", { switches: "ens --all --no-merges --numbered --summary" }],
  ["show", HISTORY],
  ["status", { switches: "bsvz --branch --ignored --porcelain --short --untracked-files", joined: "u" }],
]);

/** The words after `git` that may name a file, or undefined if they could make it do more than read. */
export function pathsOfGit(given: readonly PlainWord[]): PlainWord[] | undefined {
  const [command, ...args] = given[0]?.value === "--no-pager" ? given.slice(1) : given;
  if (command?.value === "stash" && args.length === 1 && args[0]?.value === "list") return [];
  const grammar = COMMANDS.get(command?.value ?? "");
  // `%G` in a format runs gpg.
  return grammar && !args.some(({ value }) => value.includes("%G")) ? pathsAmong(args, grammar) : undefined;
}

const NAMES_A_PROGRAM =
  /^(core\.fsmonitor|diff\.external|diff\..+\.(command|textconv)|filter\..+\.(clean|process)|gpg\.(.+\.)?program)$/;
const WELL_KNOWN = /^(|true|false|"?(\/[\w/.-]*\/)?git-(lfs|crypt)"? [\w %-]+)$/;

/**
 * Whether git, started in `folder`, would run no program that the repository chooses. Programs in the user's own config
 * are theirs. `isWritable` tells the paths that the agent can edit.
 */
export function isGitInert(folder: string, env: NodeJS.ProcessEnv, isWritable: (path: string) => boolean): boolean {
  const root = repositoryAround(folder);
  if (!root) return false;
  const { status, stdout } = spawnSync("git", ["config", "--list", "-z", "--show-scope", "--show-origin"], {
    cwd: root,
    env,
    encoding: "utf8",
    timeout: 2000,
  });
  const isAgents = (path: string): boolean => {
    const real = destinationOf(path);
    return !real || (isWritable(real) && !isInside(real, join(root, ".git")));
  };
  return (
    status === 0 &&
    ![...stdout.matchAll(/([^\0]*)\0([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)].some(
      ([, scope, origin = "", key = "", value = ""]) => {
        const file = resolve(root, origin.replace(/^file:/, ""));
        if (/^include(if\..+)?\.path$/.test(key))
          return !value.startsWith("~") && isAgents(resolve(dirname(file), value));
        // The one hook that a read can set off.
        if (key === "core.hookspath") return existsSync(resolve(root, value, "post-index-change"));
        return (scope === "local" || scope === "worktree") && NAMES_A_PROGRAM.test(key) && !WELL_KNOWN.test(value);
      },
    )
  );
}

/** Undefined if git could stop sooner: it takes any folder with a HEAD for a repository, and obeys the config there. */
function repositoryAround(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return existsSync(join(folder, "HEAD")) || folder === dirname(folder) ? undefined : repositoryAround(dirname(folder));
}
