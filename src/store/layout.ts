import { join } from "node:path";
import { stateFolder } from "../system/home.ts";
import { digest } from "../system/ids.ts";

// Every path in the store. docs/reference/storage.md describes them for users.

const RUN_FILES = {
  request: "request.json",
  prompt: "prompt.txt",
  events: "events.jsonl",
  log: "run.log",
  stdout: "stdout.log",
  stderr: "stderr.log",
  agentLog: "agent.log",
  answer: "answer.txt",
  overlaps: "overlaps",
  checks: "checks",
  reviews: "reviews",
  proof: "proof.json",
  artifacts: "artifacts",
  snapshot: "snapshot",
  receipt: "receipt.json",
} as const;

export type RunFile = keyof typeof RUN_FILES;

type SessionFile =
  "session.json" | "runs" | "leases" | "keepers" | "history.md" | "start.json" | "ignored" | WorktreeFile;
type WorktreeFile = "ledger.json" | "objects" | "tip.json" | "byproducts.json" | "ready.json" | "making";

type BatchFile = "plan.json" | "state.json" | "report.md" | "leases" | "guard.json" | "proofs";

const at = (...parts: string[]): string => join(stateFolder(), ...parts);

export const layout = {
  runs: (): string => at("runs"),
  run: (id: string, file?: RunFile): string => at("runs", id, file ? RUN_FILES[file] : ""),
  batches: (): string => at("batches"),
  batch: (id: string, file?: BatchFile): string => at("batches", id, file ?? ""),
  /** Names the batch that lands on a branch. */
  batchOfBranch: (scope: string, branch: string): string => at("scopes", digest(scope), "branches", digest(branch)),
  sessions: (): string => at("sessions"),
  session: (id: string, file?: SessionFile): string => at("sessions", id, file ?? ""),
  /** What one keeper keeps while it lives: the identity of its agent, and the agent's scratch folder. */
  keeper: (
    session: string,
    id: string,
    file: "" | "agent.json" | "scratch" | "spool" | "proof" | "crash.txt" = "",
  ): string => at("sessions", session, "keepers", id, file),
  /** The ids of runs, oldest first: all of them, or those of one repository or folder. */
  history: (scope?: string): string => (scope === undefined ? at("history") : at("scopes", digest(scope), "history")),
  sessionName: (scope: string, name: string): string => at("scopes", digest(scope), "names", digest(name)),
  conversation: (scope: string, id: string): string => at("scopes", digest(scope), "conversations", digest(id)),
  worktree: (session: string): string => at("worktrees", session),
  /** The results of set-ups: all of them, or a repository's for one state of its manifests. */
  setups: (scope?: string, key = ""): string => at("setups", scope === undefined ? "" : digest(scope), key),
  /** What the tests last said of each tree, and the logs of proofs outside any run. */
  results: (key = ""): string => at("results", key),
  proofLogs: (id = ""): string => at("proofs", id),
  /** The lists of files of the trees that a gateway has been sent. */
  uploads: (gitFolder: string, base: string): string => at("scopes", digest(gitFolder), "uploads", digest(base)),
  journal: (root: string): string => at("scopes", digest(root), "journal"),
  /** What was dictated in a folder, and is not transcribed yet. */
  recordings: (folder: string): string => at("scopes", digest(folder), "recordings"),
  memory: (project: string, file: "" | "facts.json" | "turns" | "warnings" | "told" = ""): string =>
    at("scopes", digest(project), "memory", file),
  /** Marks a warning that is given only once as given. */
  told: (what: string): string => at("told", what),
  temporary: (name: string): string => at("tmp", name),
  active: (run = ""): string => at("active", run),
  warm: (keeper = ""): string => at("warm", keeper),
  ticket: (name = ""): string => at("tickets", name),
  /** Marks something of another tool's as taken over. */
  imported: (what: string): string => at("imported", what),
  probe: (key: string): string => at("probes", `${digest(key)}.json`),
  quota: (agent: string): string => at("quotas", `${digest(agent)}.json`),
  expiry: (): string => at("expired"),
  latestLog: (): string => at("latest.log"),
};
