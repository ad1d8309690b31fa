import { Failure } from "../../core/failure.ts";
import { fromBytes, git, items, tryGit } from "../../system/git.ts";
import { repositoryAt } from "../../system/repository.ts";
import { commitAt } from "../../workspace/branch.ts";

const MOST_MESSAGES = 100;

/** Some commits, as a reviewer is shown them. */
export interface Range {
  /** `A..B`, with the commits' own ids. */
  name: string;
  /** The last commit, its tree, and whether it is the one that is checked out. */
  tip: string;
  tree: string;
  isCheckedOut: boolean;
  /** Oldest first. */
  messages: string[];
  patch: Buffer;
}

/** The commits at the ends of `A..B`, and the one at which they parted. An end that is left out is HEAD. */
export async function endsOf(reference: string, root: string): Promise<Record<"start" | "tip" | "base", string>> {
  const place = { cwd: root };
  const commitOf = async (name: string): Promise<string> => {
    const commit = await commitAt(root, name || "HEAD");
    if (commit) return commit;
    throw usage(`There is no commit "${name || "HEAD"}".`);
  };
  const [, from = "", to = ""] = /^(.*?)\.{2,3}(.*)$/s.exec(reference) ?? [];
  const [start, tip] = [await commitOf(from), await commitOf(to)];
  const base = (await tryGit(["merge-base", start, tip], place)).stdout.trim();
  if (!base) throw usage(`The two ends of ${reference} have no commit in common here. A shallow clone may lack it.`);
  return { start, tip, base };
}

/** The commits that `B` has and `A` lacks, and their change since the two parted. */
export async function rangeOf(reference: string, root: string): Promise<Range> {
  const repository = await repositoryAt(root);
  if (!repository) throw usage(`${root} is not a git repository, so it has no commits to review.`);
  const place = { cwd: root };
  const { start, tip, base } = await endsOf(reference, root);
  const [patch, log, tree] = await Promise.all([
    git(["diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--no-textconv", base, tip], place),
    git(
      ["log", "-z", "--no-show-signature", "--reverse", `-${MOST_MESSAGES}`, "--format=%B", `${start}..${tip}`],
      place,
    ),
    git(["rev-parse", `${tip}^{tree}`], place),
  ]);
  if (patch === "") throw usage(`${reference} has no changes to review.`);
  return {
    name: `${base}..${tip}`,
    tip,
    tree: tree.trim(),
    isCheckedOut: tip === repository.head,
    messages: items(fromBytes(log)).map((message) => message.trim()),
    patch: Buffer.from(patch, "latin1"),
  };
}

function usage(message: string): Failure {
  return new Failure("usage", message, {
    remedy: "Name two commits or branches of this repository, as in main..HEAD.",
  });
}
