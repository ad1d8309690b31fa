import type { BatchReceipt } from "../core/batch.ts";
import { Failure } from "../core/failure.ts";
import { clip, counted, oneLine } from "../core/printable.ts";
import { Secrets } from "../core/secrets.ts";
import { capture } from "../system/child.ts";
import { fromBytes, gitEnvironment, tryGit } from "../system/git.ts";
import { findProgram } from "../system/paths.ts";
import { refOf } from "../workspace/branch.ts";
import type { Plan } from "./plan.ts";
import { reportOf } from "./report.ts";

/** GitHub refuses a longer description. */
const LONGEST_BODY = 65_000;
const LONGEST_MS = 600_000;

type Target = NonNullable<Plan["pullRequest"]>;

/** Where a batch's pull request will go. It throws now what would otherwise only show in the morning. */
export async function planPullRequest(root: string, from = "HEAD"): Promise<Target> {
  const ask = async (...args: string[]): Promise<string> =>
    fromBytes((await tryGit(args, { cwd: root })).stdout).trim();
  const remotes = (await ask("remote")).split("\n").filter(Boolean);
  const remote =
    (await ask("config", "remote.pushDefault")) ||
    (remotes.length === 1 ? remotes[0] : remotes.find((each) => each === "origin"));
  if (!remote)
    throw new Failure("usage", "There is no remote to push to.", {
      remedy: "Add one named origin, or set remote.pushDefault.",
    });
  await publish(root, "gh", ["repo", "view", "--json", "name"], "Run `gh auth login`, or leave out --pr.");
  const ref = await ask("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", from);
  const name = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(ref)?.[1];
  // One that the remote lacks cannot be a base, and gh then takes the default branch.
  const isPushed = name && (await ask("for-each-ref", `refs/remotes/*/${name}`));
  return { remote, base: isPushed ? name : null };
}

/** Pushes the branch, opens its pull request or brings the open one up to date, and returns its address. */
export async function openPullRequest(receipt: BatchReceipt, { remote, base }: Target): Promise<string> {
  const { root, branch, tasks } = receipt;
  const remedy = "The branch is whole. Put that right, and the same `errand batch` again opens the pull request.";
  // With the user's hooks, since one of them is what uploads LFS files.
  await publish(root, "git", ["push", "--quiet", "--", remote, `${refOf(branch)}:${refOf(branch)}`], remedy);
  const landed = tasks.filter(({ state }) => state === "landed");
  const title = landed.length === 1 ? (landed[0]?.title ?? branch) : `${counted(landed.length, "task")} from ${branch}`;
  const body = clip(reportOf(receipt), LONGEST_BODY);
  const gh = (...args: string[]): Promise<string> => publish(root, "gh", args, remedy, body);
  const open = await gh("pr", "list", `--head=${branch}`, "--json=url", "--jq=.[0].url // empty");
  if (!open) {
    const ends = [`--head=${branch}`, ...(base ? [`--base=${base}`] : [])];
    return gh("pr", "create", ...ends, `--title=${clip(title, 200)}`, "--body-file=-");
  }
  // Not `gh pr edit`, which also asks for reviewers and projects that a token may not be able to read.
  const { host, pathname } = new URL(open);
  await gh(
    "api",
    `repos${pathname.replace(/pull(?=\/\d+$)/, "pulls")}`,
    `--hostname=${host}`,
    "--method=PATCH",
    "--field=body=@-",
  );
  return open;
}

/** Runs a program that may need the user's credentials, and may ask nothing. Returns its last line. */
async function publish(cwd: string, name: string, args: string[], remedy: string, input?: string): Promise<string> {
  const program = findProgram([name], process.env);
  if (!program)
    throw new Failure("not_installed", `A pull request needs ${name}, which is not installed.`, {
      remedy: "Install it, or leave out --pr.",
    });
  const credentials = Object.entries(process.env).filter(([variable]) => /^GIT_(SSH|SSL|ASKPASS|PROXY)/.test(variable));
  const env = {
    ...gitEnvironment(),
    ...Object.fromEntries(credentials),
    GIT_TERMINAL_PROMPT: "0",
    GH_PROMPT_DISABLED: "1",
  };
  const { code, stdout, stderr } = await capture(program, args, { cwd, env, input, timeoutMs: LONGEST_MS });
  if (code === 0) return stdout.trim().split("\n").at(-1) ?? "";
  const complaint = oneLine(new Secrets(process.env).hide(stderr), 500) || "it did not finish";
  throw new Failure(
    "unreachable",
    `\`${name} ${args.slice(0, name === "gh" ? 2 : 1).join(" ")}\` failed: ${complaint}`,
    { remedy },
  );
}
